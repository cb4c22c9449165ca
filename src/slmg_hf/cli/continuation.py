"""slmg continue"""

import argparse

from slmg_hf.checks import check_number
from slmg_hf.cli.inputs import add_track_argument, not_empty
from slmg_hf.cli.models import open_pipeline
from slmg_hf.cli.outputs import deliver
from slmg_hf.cli.songs import add_song_arguments, checked_options, given_song
from slmg_hf.request import MAX_LINES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=not_empty, help="a song file, with or without words")
    parser.add_argument("--lines", dest="more", type=int, default=4, metavar="N", help="to add (default: 4)")
    parser.add_argument("--chords", help="for the new lines, one a bar, such as 'Am F C G'")
    add_track_argument(parser)
    add_song_arguments(parser, tune=False)


def run(args: argparse.Namespace) -> None:
    options, song = checked_options(args), given_song(args)
    check_number("lines", args.more, 1, MAX_LINES)  # checked before a model loads
    write = open_pipeline(args, words=bool(song.lyrics))
    deliver(write.continue_song(song, args.more, **options), args)
