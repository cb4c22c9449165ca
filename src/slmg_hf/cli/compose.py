"""slmg compose"""

import argparse
import warnings
from random import Random

from slmg_hf.checkpoints.shipped import shipped_names
from slmg_hf.cli.inputs import typed_words
from slmg_hf.cli.models import open_pipeline
from slmg_hf.cli.outputs import deliver
from slmg_hf.cli.songs import add_song_arguments, checked_options, checked_request
from slmg_hf.lyrics.outline import outline_song


def _lengths(text: str) -> list[int]:
    try:
        return [int(length) for length in text.replace(",", " ").split()]
    except ValueError:
        raise argparse.ArgumentTypeError(f"must read like 8,6,8,6, not {text!r}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", help="how the song starts")
    group = parser.add_argument_group(
        "length (default: four lines, or a whole song from slmg-songwriter's --about)"
    )
    group.add_argument("--syllables", type=int, metavar="N", help="in all, with those of WORDS")
    group.add_argument("--lines", type=int, metavar="N", help="in all, or with --form in each section")
    group.add_argument("--line-syllables", type=_lengths, metavar="N,N", help="exactly so many in each line")
    group.add_argument("--form", help="such as 'verse chorus verse chorus bridge chorus'")
    add_song_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = checked_options(args)
    words = typed_words(args.words, "`slmg melody` sets a lyric, and `slmg lyrics` writes words for a tune")
    # Find mistakes in the outline before the slow load. That cannot be done for another model, which may
    # bring defaults of its own, or for a brief, which may get a whole song.
    if (args.model is None or args.model in shipped_names()) and not args.about:
        with warnings.catch_warnings(action="ignore"):  # they come when the song is written
            request = checked_request(options)
            outline_song(words, request, Random(request.seed))
    deliver(open_pipeline(args)(words, **options), args)
