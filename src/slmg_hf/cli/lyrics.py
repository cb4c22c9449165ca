"""slmg lyrics"""

import argparse

from slmg_hf.cli.inputs import add_track_argument, not_empty
from slmg_hf.cli.models import open_pipeline
from slmg_hf.cli.outputs import deliver
from slmg_hf.cli.songs import add_song_arguments, checked_options, given_song


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=not_empty, help="a song file, with or without words")
    add_track_argument(parser)
    add_song_arguments(parser, tune=False)


def run(args: argparse.Namespace) -> None:
    options, tune = checked_options(args), given_song(args)
    deliver(open_pipeline(args).lyrics(tune, **options), args)
