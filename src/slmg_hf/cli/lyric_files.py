"""The user's own lyrics, which `--like` names."""

from collections.abc import Sequence
from pathlib import Path

from slmg_hf import formats
from slmg_hf.checks import check_number
from slmg_hf.cli.inputs import check_exist, read_text, report
from slmg_hf.errors import SlmgError
from slmg_hf.request import MAX_SONGS
from slmg_hf.text.sheet import SHEET_SUFFIXES

_SHEETS = ("", ".md", *SHEET_SUFFIXES)


def _files_in(folder: Path) -> list[Path]:
    inside = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [
        path for path in inside if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _lyrics(path: Path) -> list[str]:
    if path.suffix.lower() in _SHEETS:
        return [read_text(str(path))]
    return [reading.song.lyrics for reading in formats.read_file(str(path), None)]


def read_lyrics(paths: Sequence[Path]) -> list[str]:
    """From lyric sheets, song files and folders. A folder's other files are reported and left out."""
    check_exist(*paths)
    texts = [text for path in paths if not path.is_dir() for text in _lyrics(path)]
    found = [file for path in paths if path.is_dir() for file in _files_in(path)]
    check_number("the number of files for --like", len(found), 0, MAX_SONGS)
    for file in found:
        try:
            texts += _lyrics(file)
        except SlmgError as error:
            report("--like leaves out", str(error))
    if not (texts := [text for text in texts if text.strip()]):
        raise SlmgError(f"--like found no lyrics in {', '.join(map(str, paths))}")
    return texts
