"""ABC notation 2.1, with its words in `w:` lines."""

from slmg_hf.formats.abc.reader import read
from slmg_hf.formats.abc.writer import write

__all__ = ["read", "write"]
