"""A song in another key."""

from dataclasses import replace

from slmg_hf.errors import SlmgError
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import Key
from slmg_hf.song import Chord, Song


def transposed(song: Song, key: Key) -> Song:
    """Move the notes by the shortest way."""
    old = Key.parse(song.key)
    if key.mode != old.mode:
        raise SlmgError(f"the tune is in {old}, so key must be a {old.mode} one")
    shift = (key.tonic - old.tonic + 6) % 12 - 6
    notes = [replace(note, pitch=note.pitch + shift) for note in song.notes]
    fifths = key.fifths - old.fifths
    chords = [
        Chord(str(ChordSymbol.parse(each.symbol).transposed(fifths)), each.start) for each in song.chords
    ]
    return replace(song, notes=notes, chords=chords, key=str(key))
