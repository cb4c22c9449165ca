"""The files that a command is given."""

import sys
from pathlib import Path

from slmg_hf import formats
from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text, naming
from slmg_hf.song import Song

_MAX_TEXT_BYTES = 1_000_000


def read_text(name: str) -> str:
    """The text of a file, or of standard input for "-"."""
    with naming("standard input" if name == "-" else name):
        if name == "-":
            data = sys.stdin.buffer.read(_MAX_TEXT_BYTES + 1)
        else:
            with Path(name).open("rb") as file:
                data = file.read(_MAX_TEXT_BYTES + 1)
        if len(data) > _MAX_TEXT_BYTES:
            raise SlmgError("is larger than the limit of 1 MB for text")
        if data.startswith((b"{\\rtf", b"PK\x03\x04", b"%PDF", b"MThd")):
            raise SlmgError("is not plain text: save the words as a .txt file")
        return decode_text(data)


def read_song(name: str, track: str | None) -> Song:
    """The first song of a file. What the reader chose and left out goes to standard error."""
    first, *others = formats.read_file(name, track)
    for notice in [*first.notices, *[f"took the first of {len(others) + 1} songs"] * bool(others)]:
        print(f"{name}: {notice}", file=sys.stderr)
    return first.song
