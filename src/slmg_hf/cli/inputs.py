"""What a command is given: the values of its options, and the files that it reads."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from slmg_hf import formats
from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text, naming
from slmg_hf.formats.file_kinds import find_kind
from slmg_hf.song import Song

_MAX_TEXT_BYTES = 1_000_000

logger = logging.getLogger(__name__)


def not_empty(text: str) -> str:
    """An empty path, as an unset shell variable gives, would mean the current folder."""
    if not text:
        raise argparse.ArgumentTypeError("must not be empty")
    return text


def named_path(text: str) -> Path:
    return Path(not_empty(text))


def pair(text: str) -> tuple[str, str]:
    left, equals, right = text.partition("=")
    if not (left and equals):
        raise argparse.ArgumentTypeError(f"must be two parts with = between them, not {text!r}")
    return left, right


def typed_words(words: Sequence[str], advice: str) -> str:
    """The words as one text. The name of a file would be sung, so it is refused with the advice given."""
    text = " ".join(words)
    if Path(text).suffix and os.path.isfile(text):  # noqa: PTH113, as Path's fails for a long text
        raise SlmgError(f"{text}: is a file: {advice}")
    return text


def source_name(name: str) -> str:
    return "standard input" if name == "-" else name


def check_exist(*paths: str | Path | None) -> None:
    for path in filter(None, paths):
        with naming(path):
            Path(path).stat()


def read_text(name: str) -> str:
    """The text of a file, or of standard input for "-"."""
    with naming(source_name(name)):
        if name != "-":
            with Path(name).open("rb") as file:
                data = file.read(_MAX_TEXT_BYTES + 1)
        elif sys.stdin:
            data = sys.stdin.buffer.read(_MAX_TEXT_BYTES + 1)
        else:
            raise SlmgError("is closed")
        found = find_kind(data)
        if found and found.extension != ".txt":
            raise SlmgError(f"is not plain text but {found.name}: save the words as a .txt file")
        if len(data) > _MAX_TEXT_BYTES:
            raise SlmgError("is larger than the limit of 1 MB for text")
        return decode_text(data)


def report(source: str, *notices: str) -> None:
    """Say on standard error what a reader chose and left out."""
    for notice in notices:
        logger.info("%s: %s", source, notice)


def add_track_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--track", help="the melody's track, part or voice: its name, or its number from 1")


def read_song(name: str, track: str | None) -> Song:
    """The first song of a file, whose notices are reported."""
    first, *others = formats.read_file(name, track)
    report(name, *first.notices)
    if others:
        report(name, f"took the first of {len(others) + 1} songs")
    return first.song
