"""MusicXML: .musicxml and .xml, and the zipped .mxl."""

from slmg_hf.formats.musicxml.reader import read
from slmg_hf.formats.musicxml.writer import write, write_compressed

__all__ = ["read", "write", "write_compressed"]
