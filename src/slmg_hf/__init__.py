"""Write a song, words and melody, from a few words and a sentiment."""

from slmg_hf.errors import SlmgError
from slmg_hf.song import Chord, Note, Section, Song

__all__ = ["Chord", "Note", "Section", "SlmgError", "Song"]
