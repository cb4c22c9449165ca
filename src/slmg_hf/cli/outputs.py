"""Where a command's songs go: the files named by -o, JSON on standard output, or a new MIDI file."""

import argparse
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

from slmg_hf import render
from slmg_hf.cli.inputs import named_path
from slmg_hf.errors import SlmgError
from slmg_hf.files import check_new_file, file_stem, naming, one_line, write_file
from slmg_hf.music.lines import headings, line_texts
from slmg_hf.song import Song

logger = logging.getLogger(__name__)


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    kinds = " ".join(render.WRITABLE)
    group.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=named_path,
        metavar="FILE",
        help=f"repeatable: {kinds}",
    )
    group.add_argument("--title", metavar="TEXT", help="the song's title")
    group.add_argument("--json", action="store_true", help="print each song as a line of JSON")
    group.add_argument("--chord-sheet", action="store_true", help="a PDF has words and chords, not a score")
    group.add_argument("--capo", type=int, default=0, metavar="N", help="the fret, in a chord sheet or .cho")
    group.add_argument("--instrumental", action="store_true", help="in audio, play the melody unsung")
    group.add_argument(
        "--stems", type=named_path, metavar="DIR", help="write a WAV for each part, and backing.wav, in DIR"
    )
    group.add_argument(
        "--soundfont",
        type=named_path,
        metavar="FILE",
        help="an .sf2 or .sf3 file with the instruments",
    )
    group.add_argument("--force", action="store_true", help="replace files that exist")


def _named_files(outputs: Sequence[Path], number: int, songs: int) -> list[Path]:
    """The files for one of several songs, each only once."""
    paths = (path if songs == 1 else path.with_stem(f"{path.stem}-{number}") for path in outputs)
    return list({os.path.realpath(path): path for path in paths}.values())


def _stems_folder(args: argparse.Namespace, number: int, songs: int) -> Path | None:
    """Each of several songs has a numbered folder inside the one that was named."""
    return args.stems if args.stems is None or songs == 1 else args.stems / str(number)


def _is_recording(path: Path) -> bool:
    return render.extension_of(path) in render.RECORDINGS


def _check_soundfont(args: argparse.Namespace) -> None:
    from slmg_hf.render.soundfont import read_soundfont

    if not (args.stems or any(map(_is_recording, args.output))):
        raise SlmgError("--soundfont is for a recording: add -o FILE.mp3, -o FILE.wav or --stems DIR")
    read_soundfont(args.soundfont)


def _awaits_stems_folder(path: Path, args: argparse.Namespace) -> bool:
    """Whether the file goes beside the stems, in a folder that is yet to be made."""
    return bool(args.stems) and not args.stems.exists() and path.parent.absolute() == args.stems.absolute()


def check_outputs(args: argparse.Namespace, songs: int = 1) -> None:
    """Refuse, before the work starts, files that could not or must not be written."""
    source = Path(getattr(args, "file", None) or "")
    render.check_chord_sheets(list(map(render.extension_of, args.output)), args.chord_sheet, args.capo)
    if args.soundfont:
        _check_soundfont(args)
    for number in range(1, songs + 1):
        if folder := _stems_folder(args, number, songs):
            from slmg_hf.render import stems

            stems.check_folder(folder, args.force)
        for path in _named_files(args.output, number, songs):
            with naming(path):
                if path.is_file() and source.is_file() and path.samefile(source):
                    raise SlmgError("is the file that is being read: choose another name")
            if not _awaits_stems_folder(path, args):
                check_new_file(path, args.force)
    if not (args.output or args.stems or args.json or os.access(os.curdir, os.W_OK)):
        raise SlmgError("the current folder is read-only: name a file elsewhere with -o")


def _free_names(songs: Sequence[Song]) -> Iterator[Path]:
    """A MIDI file for each song, named after its title, and numbered if that name is taken."""
    numbers: dict[str, Iterator[int]] = {}
    for song in songs:
        stem = file_stem(song.title)
        names = (Path(f"{stem}{f'-{n}' * (n > 1)}.mid") for n in numbers.setdefault(stem, count(1)))
        yield next(name for name in names if not os.path.lexists(name))


def lyric_sheet(song: Song) -> str:
    """The words as they are printed, under their sections' names."""
    names, rows = headings(song), []
    for at, text in enumerate(line_texts(song)):
        if at in names:
            rows += ["", f"[{names[at].capitalize()}]"]
        if text:
            rows.append(text)
    return "\n".join(map(one_line, rows)).strip() if song.lyrics else ""


def _written(song: Song, extension: str, args: argparse.Namespace) -> bytes:
    if render.is_chord_sheet(extension, args.chord_sheet):
        return song.to_bytes(extension, chord_sheet=True, capo=args.capo)
    return song.to_bytes(extension)


def _save(song: Song, paths: Sequence[Path], folder: Path | None, args: argparse.Namespace) -> None:
    """Make all the files before writing any, since one of the formats may refuse the song."""
    contents, recorded = {}, [path for path in paths if _is_recording(path)]
    for path in paths:
        if path not in recorded:
            with naming(path):
                contents[path] = _written(song, render.extension_of(path), args)
    if first := next(iter(recorded), folder):
        from slmg_hf.render import audio, stems

        with naming(first):
            recording = audio.record(song, args.instrumental, args.soundfont)  # once, for all of them
        contents |= {path: recording.to_bytes(render.extension_of(path)) for path in recorded}
    if folder:
        stem_files = set(map(os.path.realpath, stems.paths(recording.mix, folder)))
        if taken := [path for path in recorded if os.path.realpath(path) in stem_files]:
            raise SlmgError(f"{taken[0]}: is also the name of a stem: choose another")
        with naming(folder):
            folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        write_file(path, contents[path], args.force)
    for path in paths:
        logger.info("Wrote %s", path)
    if folder:
        logger.info("Wrote %d stems in %s", len(stems.write(recording.mix, folder, args.force)), folder)


def _save_all(songs: Sequence[Song], args: argparse.Namespace) -> None:
    free_names = _free_names(songs)
    for number, song in enumerate(songs, start=1):
        named = _named_files(args.output, number, len(songs))
        folder = _stems_folder(args, number, len(songs))
        _save(song, named if named or folder or args.json else [next(free_names)], folder, args)


def deliver(
    songs: Sequence[Song], args: argparse.Namespace, show: Callable[[Song], str] | None = lyric_sheet
) -> None:
    """Print the songs as `show` does. They are saved even if standard output is closed or full."""
    try:
        if args.json:
            for song in songs:
                print(song.to_bytes("json").decode(), end="", flush=True)
        elif show:
            print("\n\n".join(map(show, songs)), flush=True)
    except OSError:
        _save_all(songs, args)
        raise
    _save_all(songs, args)
