"""slmg rewrite"""

import argparse
import re

from slmg_hf.cli.edit import report_changes
from slmg_hf.cli.inputs import add_track_argument, not_empty
from slmg_hf.cli.models import open_pipeline
from slmg_hf.cli.outputs import deliver
from slmg_hf.cli.songs import add_song_arguments, checked_options, given_song
from slmg_hf.editing.revising import Choice
from slmg_hf.errors import SlmgError


def _line_numbers(text: str) -> list[int]:
    spans = [re.fullmatch(r"(\d{1,4})(?:[-–](\d{1,4}))?", part) for part in text.replace(" ", "").split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges):
        raise argparse.ArgumentTypeError(f"must read like 3-4 or 1,5-6, not {text!r}")
    return sorted(set().union(*ranges))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=not_empty, help="a song file")
    parser.add_argument("--lines", dest="chosen", type=_line_numbers, metavar="3-4", help="count from 1")
    parser.add_argument(
        "--keep", type=_line_numbers, metavar="1-2", help="lines that stay: alone, it rewrites all the others"
    )
    parser.add_argument("--only-here", action="store_true", help="neither rewrite nor keep a line's returns")
    parser.add_argument("--part", choices=["words", "tune", "both"], default="words", help="(default: words)")
    add_track_argument(parser)
    add_song_arguments(parser, tune=False)


def run(args: argparse.Namespace) -> None:
    if not (args.chosen or args.keep):
        raise SlmgError("name the --lines to rewrite, or those to --keep")
    options, song = checked_options(args), given_song(args)
    places = {"keep": args.keep, "only_here": args.only_here}
    Choice.of(song, args.chosen, args.part, **places)  # checked before a model loads
    write = open_pipeline(args, words=args.part != "tune")
    songs = write.rewrite(song, args.chosen, args.part, **places, **options)
    if len(songs) == 1:
        report_changes(song, songs[0])
    deliver(songs, args)
