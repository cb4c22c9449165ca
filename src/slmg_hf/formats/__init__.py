"""Reading and writing song files. The extension names the format, and each format has a module."""

from __future__ import annotations

import io
import re
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text, naming
from slmg_hf.formats.reading import MAX_FILE_BYTES, Reading, check_file_size
from slmg_hf.song import Song

if TYPE_CHECKING:
    import pretty_midi

__all__ = [
    "READABLE",
    "WRITABLE",
    "LyricOnlyError",
    "Reading",
    "check_writable",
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

# How files begin, what to call them, and the extension that they should have if they are songs.
_SIGNATURES = (
    (rb"MThd|RIFF....RMID", "a MIDI file", ".mid"),
    (rb"PK\x03\x04", "a zip archive, such as compressed MusicXML", ".mxl"),
    (rb"(?i)<!doctype html|<html", "a web page", ""),
    (rb"<\?xml|<!DOCTYPE score|<score-", "XML", ".musicxml"),
    (rb'\{\s*"', "JSON", ".json"),
    (rb"%abc|X: *\d", "ABC", ".abc"),
    (rb"#(?:TITLE|ARTIST|VERSION|ENCODING|BPM|MP3):", "an UltraStar file", ".txt"),
    (rb"ID3[\x02-\x04]|OggS\0|fLaC|RIFF....WAVE|FORM....AIF|....ftyp", "a recording", ""),
    (rb"%PDF", "a PDF document", ""),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", ""),
    (rb"\{\\rtf", "a rich text document", ""),
    (rb"version https://git-lfs", "a Git LFS pointer", ""),
)


class LyricOnlyError(SlmgError):
    """The file is plain text: it has words, but no tune."""


def read_file(path: str | PathLike[str], track: str | int | None = None) -> list[Reading]:
    """The songs in a file, each with notices. `track` names the melody's track, or counts from 1.

    A tune without words takes those of a plain .txt file of the same name.
    """
    path = Path(path)
    with naming(path):
        data = _load(path)
        try:
            readings = _read(data, path.suffix.lower(), None if track is None else str(track))
        except LyricOnlyError as error:
            lyric_only = error  # raised outside `naming`, which would not keep its class
        else:
            return [_with_lyric_file(readings[0], path)] if len(readings) == 1 else readings
    raise LyricOnlyError(f"{path}: {lyric_only}")


def read_songs(path: str | PathLike[str], track: str | int | None = None) -> list[Song]:
    """The songs in a file: most files have one."""
    return [reading.song for reading in read_file(path, track)]


def check_writable(path_or_extension: str | PathLike[str]) -> str:
    """The extension of "song.mid", ".mid" or "mid". One that cannot be written is an error."""
    is_bare = isinstance(path_or_extension, str) and path_or_extension.lstrip(".").isalnum()
    extension = (
        f".{path_or_extension}".replace("..", ".") if is_bare else Path(path_or_extension).suffix
    ).lower()
    if extension not in WRITABLE:
        raise SlmgError(f"{path_or_extension}: cannot write this format: use {', '.join(WRITABLE)}")
    return extension


def to_bytes(song: Song, format: str) -> bytes:
    """The file for the extension `format`, such as "mid"."""
    module, writer = _FORMATS[check_writable(format)]
    return getattr(import_module(f"{__name__}.{module}"), writer)(song)


def to_pretty_midi(song: Song) -> pretty_midi.PrettyMIDI:
    import pretty_midi

    return pretty_midi.PrettyMIDI(io.BytesIO(to_bytes(song, "mid")), charset="utf-8")


def _load(path: Path) -> bytes:
    if path.is_dir():
        raise SlmgError("is a folder, not a song file")
    with path.open("rb") as file:
        if path.suffix.lower() not in READABLE:
            raise SlmgError(f"cannot read this format: use {', '.join(READABLE)}")
        data = file.read(MAX_FILE_BYTES + 1)
    check_file_size(data)
    if not data.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):  # at most a byte order mark
        raise SlmgError("is empty")
    return data


def _read(data: bytes, extension: str, track: str | None) -> list[Reading]:
    module = _FORMATS[extension][0]
    try:
        return import_module(f"{__name__}.{module}").read(data, track)
    except SlmgError as error:
        start = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
        for signature, kind, right_extension in _SIGNATURES:
            if re.match(signature, start, re.DOTALL):
                if not right_extension:
                    raise SlmgError(f"is {kind}, not a song file") from error
                if _FORMATS[right_extension][0] != module:
                    raise SlmgError(f"is {kind}, not {extension}: name it {right_extension}") from error
                break
        raise


def _with_lyric_file(reading: Reading, path: Path) -> Reading:
    """Give a wordless tune the words of the plain .txt file beside it, if there is one and they fit."""
    beside = [each for suffix in (".txt", ".TXT") if (each := path.with_suffix(suffix)).is_file()]
    if not beside or beside[0] == path or any(note.syllable for note in reading.song.notes):
        return reading
    from slmg_hf.formats.align import align
    from slmg_hf.formats.ultrastar import is_ultrastar
    from slmg_hf.text.sheet import read_sheet

    try:
        with naming(beside[0].name):
            text = decode_text(_load(beside[0]))
            if is_ultrastar(text):
                return reading
            alignment = align(reading.song, read_sheet(text))
            if not alignment.is_singable:
                raise SlmgError(f"does not fit the tune ({alignment})")
    except SlmgError as error:
        return Reading(reading.song, (*reading.notices, f"left the tune without words: {error}"))
    return Reading(alignment.song, (*reading.notices, f"aligned the words of {beside[0].name}, {alignment}"))
