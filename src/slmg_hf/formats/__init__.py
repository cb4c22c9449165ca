"""Reading and writing song files. The extension names the format, and each format has a module."""

from __future__ import annotations

import io
from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from slmg_hf.errors import SlmgError
from slmg_hf.files import naming, one_line
from slmg_hf.formats.file_kinds import find_kind
from slmg_hf.formats.reading import LyricOnlyError, Reading, check_file_size, load
from slmg_hf.song import Song

if TYPE_CHECKING:
    import pretty_midi

__all__ = [
    "READABLE",
    "WRITABLE",
    "LyricOnlyError",
    "Reading",
    "check_writable",
    "read_bytes",
    "read_file",
    "read_songs",
    "to_bytes",
    "to_pretty_midi",
]

# For each extension: its module, and the function there that writes it.
_FORMATS = {
    ".mid": ("midi", "write"),
    ".midi": ("midi", "write"),
    ".kar": ("midi", "write_karaoke"),
    ".musicxml": ("musicxml", "write"),
    ".xml": ("musicxml", "write"),
    ".mxl": ("musicxml", "write_compressed"),
    ".abc": ("abc", "write"),
    ".json": ("json", "write"),
    ".txt": ("ultrastar", ""),
}
READABLE = tuple(_FORMATS)
WRITABLE = tuple(extension for extension, (_, writer) in _FORMATS.items() if writer)


def read_file(path: str | PathLike[str], track: str | int | None = None) -> list[Reading]:
    """The songs in a file, each with notices. `track` names the melody's track, or counts from 1.

    A tune without words takes those of a plain .txt file of the same name.
    """
    path = Path(path)
    with naming(path):
        readings = _read(path, None if track is None else str(track))
        if len(readings) > 1 or any(note.syllable for note in readings[0].song.notes):
            return readings
        from slmg_hf.formats.lyric_file import with_lyric_file

        return [with_lyric_file(readings[0], path)]


def read_bytes(data: bytes, name: str, track: str | int | None = None) -> list[Reading]:
    """The songs in a file that is in memory. The extension of `name` tells its format."""
    with naming(name):
        _check_readable(Path(name).suffix)
        check_file_size(data)
        return _parse(data, Path(name).suffix, None if track is None else str(track))


def read_songs(path: str | PathLike[str], track: str | int | None = None) -> list[Song]:
    """The songs in a file: most files have one."""
    return [reading.song for reading in read_file(path, track)]


def check_writable(name: str | PathLike[str], writable: Sequence[str] = WRITABLE) -> str:
    """The extension of "song.mid", ".mid" or "mid". One that cannot be written is an error."""
    extension = (Path(name).suffix or (f".{name.removeprefix('.')}" if isinstance(name, str) else "")).lower()
    if extension not in writable:
        raise SlmgError(one_line(f"{name}: cannot write this format: use {', '.join(writable)}"))
    return extension


def to_bytes(song: Song, format: str) -> bytes:
    """The file for the extension `format`, such as "mid"."""
    module, writer = _FORMATS[check_writable(format)]
    return getattr(import_module(f"{__name__}.{module}"), writer)(song)


def to_pretty_midi(song: Song) -> pretty_midi.PrettyMIDI:
    import pretty_midi

    from slmg_hf.formats.midi.spelling import LATIN_TAG, in_utf8

    score = pretty_midi.PrettyMIDI(io.BytesIO(to_bytes(song, "mid")))  # it reads a character for each byte
    texts = in_utf8([(0, each.text.encode("latin-1")) for each in score.lyrics])
    for each, (_, text) in zip(score.lyrics, texts, strict=True):
        each.text = text.decode()
    score.lyrics = [each for each in score.lyrics if each.text != LATIN_TAG]
    return score


def _check_readable(extension: str) -> None:
    if extension.lower() not in _FORMATS:
        raise SlmgError(f"cannot read this format: use {', '.join(READABLE)}")


def _read(path: Path, track: str | None) -> list[Reading]:
    if path.exists() and not path.is_dir():
        _check_readable(path.suffix)
    return _parse(load(path), path.suffix, track)


def _parse(data: bytes, extension: str, track: str | None) -> list[Reading]:
    module = _FORMATS[extension.lower()][0]
    try:
        return import_module(f"{__name__}.{module}").read(data, track)
    except SlmgError as error:
        found = find_kind(data)
        if found and not found.extension:
            raise SlmgError(f"is {found.name}, not a song file") from error
        if found and _FORMATS[found.extension][0] != module:
            raise SlmgError(f"is {found.name}, not {extension}: name it {found.extension}") from error
        raise
