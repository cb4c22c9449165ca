"""Standard MIDI files, and the karaoke files (.kar) that are made of them."""

from slmg_hf.formats.midi.reader import read
from slmg_hf.formats.midi.writer import write, write_karaoke

__all__ = ["read", "write", "write_karaoke"]
