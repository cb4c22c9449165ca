"""Telling a kind of file by how it begins, to explain why it cannot be read."""

import re
from typing import NamedTuple


class FileKind(NamedTuple):
    start: bytes  # a pattern
    name: str
    extension: str  # that it should have; "" if it is no song file


_KINDS = (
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


def find_kind(data: bytes) -> FileKind | None:
    start = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    return next((FileKind(*each) for each in _KINDS if re.match(each[0], start, re.DOTALL)), None)
