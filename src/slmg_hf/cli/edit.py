"""slmg edit"""

import argparse
import logging

from slmg_hf.cli.inputs import add_track_argument, not_empty, pair, read_song
from slmg_hf.cli.outputs import add_output_arguments, check_outputs, deliver
from slmg_hf.editing import edit
from slmg_hf.errors import SlmgError
from slmg_hf.music.lines import line_texts
from slmg_hf.song import STYLES, VOICES, Song

_OPTIONS = ("title", "key", "voice", "tempo", "style", "chords")

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=not_empty, help="a song file")
    add_track_argument(parser)
    group = parser.add_argument_group("words (each repeatable)")
    group.add_argument(
        "--replace", action="append", type=pair, metavar="OLD=NEW", help="words, wherever they are sung"
    )
    group.add_argument(
        "--line", action="append", nargs=2, metavar=("N", "TEXT"), help="a line, from 1, and its returns"
    )
    group.add_argument("--only-here", action="store_true", help="leave the returns of --line as they are")
    group.add_argument("--say", action="append", type=pair, metavar="WORD=SOUND", help="Siobhan=shiv-AWN")
    group = parser.add_argument_group("music")
    group.add_argument("--key", help="move the tune and the chords to a key, such as 'D major' or F#m")
    group.add_argument("--voice", choices=VOICES, help="move them to suit a voice")
    group.add_argument("--tempo", type=float, metavar="BPM")
    group.add_argument("--style", choices=STYLES, help="of the band")
    group.add_argument("--chords", help="one a bar, such as 'Am F C G'")
    add_output_arguments(parser)


def _numbered(lines: list[list[str]]) -> dict[int, str]:
    for number, _ in lines:
        if not (number.isdecimal() and len(number) < 10):
            raise SlmgError(f"--line takes a line's number and then its words, not {number!r}")
    return {int(number): text for number, text in lines}


def _tunes(song: Song) -> list[list[tuple[int, float, float]]]:
    """Each line's notes, in a form that is the same in any key."""
    return [
        [(note.pitch - line[-1].pitch, note.start, note.duration) for note in line] for line in song.lines
    ]


def report_changes(before: Song, song: Song) -> None:
    """Say which lines an edit or a rewrite reached, and what followed them."""
    for part, of_lines in (("words", line_texts), ("notes", _tunes)):
        pairs = zip(of_lines(before), of_lines(song), strict=True)
        if numbers := [str(number) for number, (old, new) in enumerate(pairs, 1) if old != new]:
            logger.info("Changed the %s of line%s %s", part, "s" * (len(numbers) > 1), ", ".join(numbers))
    if song.title != before.title:
        logger.info("The title is now %r", song.title)
    if song.key != before.key:
        logger.info("Moved from %s to %s", before.key, song.key)


def run(args: argparse.Namespace) -> None:
    options = {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}
    if not (options or args.replace or args.line or args.say):
        raise SlmgError("name a change, such as --replace OLD=NEW, --line N TEXT or --key D")
    check_outputs(args)
    before = read_song(args.file, args.track)
    song = edit(
        before,
        replace=dict(args.replace or ()),
        lines=_numbered(args.line or []),
        only_here=args.only_here,
        say=dict(args.say or ()),
        **options,
    )
    report_changes(before, song)
    deliver([song], args)
