"""slmg convert"""

import argparse

import slmg_hf
from slmg_hf import formats, render
from slmg_hf.cli.inputs import add_track_argument, named_path, report
from slmg_hf.cli.outputs import add_output_arguments, check_outputs, deliver, lyric_sheet
from slmg_hf.files import naming
from slmg_hf.song import ACCOMPANIMENTS, Song
from slmg_hf.text.title import checked_title


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=named_path, metavar="FILE", help=" ".join(formats.READABLE))
    add_track_argument(parser)
    parser.add_argument("--accompaniment", choices=ACCOMPANIMENTS, help="a tune without chords is given some")
    add_output_arguments(parser)


def _accompanied(song: Song, args: argparse.Namespace) -> Song:
    from slmg_hf.songwriting.harmonizing import accompanied

    with naming(args.file):
        result = accompanied(song, args.accompaniment)
    if result.chords != song.chords:
        report(str(args.file), f"has no chords, so it was given some in {song.key}")
    return result


def run(args: argparse.Namespace) -> None:
    for output in args.output:
        render.extension_of(output)
    title = None if args.title is None else checked_title(args.title)
    readings = formats.read_file(args.file, args.track)
    check_outputs(args, len(readings))  # only the file knows how many songs there are
    for number, reading in enumerate(readings, start=1):
        source = f"{args.file}, song {number}" if len(readings) > 1 else str(args.file)
        report(source, *reading.notices)
        if not reading.song.lyrics:
            report(source, "has no words, so it was read as a tune")
    songs = [reading.song for reading in readings]
    if title:
        songs = [slmg_hf.edit(song, title=title) for song in songs]
    if args.accompaniment:
        songs = [_accompanied(song, args) for song in songs]
    shows_lyrics = not args.output and any(song.lyrics for song in songs)
    deliver(songs, args, lyric_sheet if shows_lyrics else None)
