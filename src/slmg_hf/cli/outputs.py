"""Where a command's songs go: the files named by -o, JSON on standard output, or a new MIDI file."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from slmg_hf import render
from slmg_hf.errors import SlmgError
from slmg_hf.song import Song


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    kinds = " ".join(render.WRITABLE)
    group.add_argument(
        "-o", "--output", action="append", default=[], type=Path, metavar="FILE", help=f"repeatable: {kinds}"
    )
    group.add_argument("--json", action="store_true", help="print each song as a line of JSON")
    group.add_argument("--instrumental", action="store_true", help="in audio, play the melody unsung")
    group.add_argument("--force", action="store_true", help="replace files that exist")


def _numbered(path: Path, songs: int) -> list[Path]:
    return (
        [path] if songs == 1 else [path.with_stem(f"{path.stem}-{number}") for number in range(1, songs + 1)]
    )


def check_outputs(args: argparse.Namespace, songs: int = 1) -> None:
    """Refuse, before the work starts, files that could not or must not be written."""
    for output in args.output:
        render.check_writable(output)
        if not output.parent.is_dir():
            raise SlmgError(f"{output}: the folder {output.parent} does not exist")
        if not os.access(output.parent, os.W_OK):
            raise SlmgError(f"{output}: the folder {output.parent} is read-only")
        for path in _numbered(output, songs):
            if path.is_dir():
                raise SlmgError(f"{path}: is a folder")
            if path.exists() and not args.force:
                raise SlmgError(f"{path}: already exists: give --force to replace it")


def _free_name(song: Song) -> Path:
    stem = "-".join(re.findall(r"\w+", re.sub("['’]", "", song.title.lower())))[:40].strip("-") or "song"
    names = (Path(f"{stem}{f'-{number}' * (number > 1)}.mid") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _lyric_sheet(song: Song) -> str:
    headings = {section.line: f"\n[{section.name.capitalize()}]\n" for section in song.sections}
    return "\n".join(headings.get(at, "") + line for at, line in enumerate(song.lyrics.split("\n"))).strip()


def deliver(songs: Sequence[Song], args: argparse.Namespace, show_lyrics: bool = True) -> None:
    for number, song in enumerate(songs):
        paths = [_numbered(output, len(songs))[number] for output in args.output]
        if args.json:
            sys.stdout.write(song.to_bytes("json").decode())
        elif show_lyrics:
            print("\n" * bool(number) + _lyric_sheet(song), flush=True)
        for path in paths or ([] if args.json else [_free_name(song)]):
            song.save(path, instrumental=args.instrumental)
            print(f"Wrote {path}", file=sys.stderr)
