"""slmg melody"""

import argparse
import logging
import warnings

from slmg_hf.checks import check_text
from slmg_hf.cli.inputs import not_empty, read_text, source_name
from slmg_hf.cli.models import open_pipeline
from slmg_hf.cli.outputs import deliver
from slmg_hf.cli.songs import add_song_arguments, checked_options, checked_request
from slmg_hf.files import naming
from slmg_hf.lyrics.finished import outline_lyric
from slmg_hf.lyrics.typed_music import as_typed
from slmg_hf.request import MAX_TEXT
from slmg_hf.text.sheet import read_sheet

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=not_empty, help="a lyric (text, ChordPro, LRC or subtitles), or - for standard input"
    )
    add_song_arguments(parser, words=False)


def run(args: argparse.Namespace) -> None:
    options, lyric = checked_options(args), read_text(args.file)
    # The warnings come when the song is written.
    with naming(source_name(args.file)), warnings.catch_warnings(action="ignore"):
        check_text("the lyric", lyric, MAX_TEXT)
        sheet = read_sheet(lyric)
        outline_lyric(*as_typed(sheet, checked_request(options)))
    for notice in sheet.notices:
        logger.info("%s%s", notice[0].upper(), notice[1:])
    deliver(open_pipeline(args, words=False).melody(sheet, **options), args)
