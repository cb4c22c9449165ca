"""MusicXML: .musicxml and .xml, and the zipped .mxl."""

from slmg_hf.formats.musicxml.reader import read

__all__ = ["read"]
