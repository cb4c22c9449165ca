"""slmg melody"""

import argparse
import sys

from slmg_hf.cli.inputs import read_text
from slmg_hf.cli.outputs import deliver
from slmg_hf.cli.songs import add_song_arguments, checked_options, open_pipeline
from slmg_hf.files import naming
from slmg_hf.text.sheet import read_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a lyric as plain text, or - for standard input")
    add_song_arguments(parser, words=False)


def run(args: argparse.Namespace) -> None:
    options, lyric = checked_options(args), read_text(args.file)
    write = open_pipeline(args, words=False)
    with naming(args.file):
        if title := read_sheet(lyric).title:
            print(f"Took {title!r} as the title", file=sys.stderr)
        songs = write.melody(lyric, **options)
    deliver(songs, args)
