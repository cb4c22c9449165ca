"""slmg compose"""

import argparse

from slmg_hf.cli.outputs import deliver
from slmg_hf.cli.songs import add_song_arguments, checked_options, open_pipeline


def _lengths(text: str) -> list[int]:
    try:
        return [int(length) for length in text.replace(",", " ").split()]
    except ValueError:
        raise argparse.ArgumentTypeError(f"must read like 8,6,8,6, not {text!r}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", help="how the song starts")
    group = parser.add_argument_group("length (default: four lines)")
    group.add_argument("--syllables", type=int, metavar="N", help="in all, with those of WORDS")
    group.add_argument("--lines", type=int, metavar="N", help="in all, or with --form in each section")
    group.add_argument("--line-syllables", type=_lengths, metavar="N,N", help="exactly so many in each line")
    group.add_argument("--form", help="such as 'verse chorus verse chorus bridge chorus'")
    add_song_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = checked_options(args)
    deliver(open_pipeline(args)(" ".join(args.words), **options), args)
