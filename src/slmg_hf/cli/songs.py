"""The options that the commands which write songs share."""

import argparse
import sys
from typing import Any

from slmg_hf.checks import check_number
from slmg_hf.cli.inputs import named_path, pair, read_song
from slmg_hf.cli.lyric_files import read_lyrics
from slmg_hf.cli.models import check_lyricist, check_models
from slmg_hf.cli.outputs import add_output_arguments, check_outputs
from slmg_hf.music.key import Key
from slmg_hf.music.transposition import transposed
from slmg_hf.request import MAX_SONGS, METER_NAMES, OPTION_NAMES, Request, SearchSettings, split_options
from slmg_hf.song import ACCOMPANIMENTS, STYLES, VOICES, Song


def add_song_arguments(parser: argparse.ArgumentParser, words: bool = True, tune: bool = True) -> None:
    """`words` and `tune` say which of the two the command writes from nothing."""
    parser.add_argument("--sentiment", choices=["positive", "negative"], help="the mood of the song")
    parser.add_argument("--model", help="a shipped name, a folder or a Hub id")
    parser.add_argument("--seed", type=int, help="the same seed gives the same song")
    parser.add_argument("--count", type=int, default=1, metavar="N", help="write N different songs")
    parser.add_argument("--device", help="such as cuda (default: cpu, or a GPU for a large lyricist)")
    group = parser.add_argument_group("words")
    group.add_argument(
        "--say", action="append", type=pair, metavar="WORD=SOUND", help="as in Siobhan=shiv-AWN"
    )
    if words:
        group.add_argument("--about", metavar="TEXT", help="what the song is about, in your own words")
        group.add_argument(
            "--include", action="append", metavar="WORD", help="a word that the lyric must have"
        )
        group.add_argument("--rhyme", metavar="SCHEME", help="such as AABB or ABAB, or none (default: ABCB)")
        group.add_argument("--explicit", action="store_true", help="allow profanity and adult subjects")
        group.add_argument(
            "--like",
            dest="like_paths",
            nargs="+",
            type=named_path,
            metavar="PATH",
            help="your lyrics, for their voice",
        )
        group.add_argument("--lyricist", metavar="ID", help="a language model, or a chat server's address")
        group.add_argument("--lyricist-model", metavar="NAME", help="which of that server's models")
    group = parser.add_argument_group("music")
    group.add_argument("--style", choices=STYLES, help="of the tune, the chords and the band")
    group.add_argument("--key", help="such as 'D major' or F#m")
    group.add_argument("--tempo", type=float, metavar="BPM")
    group.add_argument("--accompaniment", choices=ACCOMPANIMENTS)
    if tune:
        group.add_argument("--meter", choices=list(METER_NAMES))
        group.add_argument("--voice", choices=VOICES)
        group.add_argument("--chords", help="one a bar, such as 'Am F C G'")
    group, usual = parser.add_argument_group("search"), SearchSettings()
    group.add_argument(
        "--b1", type=int, metavar="N", help=f"syllables that a beam offers (default: {usual.b1})"
    )
    group.add_argument("--b2", type=int, metavar="N", help=f"notes for each syllable (default: {usual.b2})")
    group.add_argument("--b3", type=int, metavar="N", help=f"beams (default: {usual.b3})")
    group.add_argument(
        "--strength", type=float, help=f"of the sentiment's pull (default: {usual.strength:g})"
    )
    group.add_argument("--temperature", type=float, help=f"higher is bolder (default: {usual.temperature:g})")
    group.add_argument("--thesis-rule", action="store_true", help="rank by the classifier alone")
    add_output_arguments(parser)


def checked_request(options: dict[str, Any]) -> Request:
    """What `checked_options` asks of each song."""
    return split_options({name: value for name, value in options.items() if name != "count"}, {})[0]


def _show_line(text: str) -> None:
    """Faintly, since the whole song follows on standard output."""
    print(f"\033[2m{text}\033[0m", file=sys.stderr, flush=True)


def checked_options(args: argparse.Namespace) -> dict[str, Any]:
    """The pipeline's options. They and the output files are checked before any model loads."""
    options = {
        name: value
        for name in OPTION_NAMES
        if (value := getattr(args, name, None)) is not None and value is not False
    }
    options |= {"say": dict(args.say)} if args.say else {}
    if paths := getattr(args, "like_paths", None):
        options["like"] = read_lyrics(paths)
    if sys.stderr.isatty():
        options["on_line"] = _show_line
    checked_request(options)
    check_number("count", args.count, 1, MAX_SONGS)
    check_models(args.model)
    check_lyricist(getattr(args, "lyricist", None), getattr(args, "lyricist_model", None))
    check_outputs(args, args.count)
    return options | {"count": args.count}


def given_song(args: argparse.Namespace) -> Song:
    """The song that a command works on. A key that it cannot be moved to is refused before a model loads."""
    song = read_song(args.file, args.track)
    if args.key:
        transposed(song, Key.parse(args.key))
    return song
