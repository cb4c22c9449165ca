"""Standard MIDI files, and the karaoke files (.kar) that are made of them."""

from slmg_hf.formats.midi.reader import read
from slmg_hf.formats.midi.writer import Part, write, write_karaoke

__all__ = ["Part", "read", "write", "write_karaoke"]
