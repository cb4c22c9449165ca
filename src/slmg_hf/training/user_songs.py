"""A user's songs, from files, folders or a data set, with their sentiments."""

import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from slmg_hf.checks import MAX_ITEMS, as_list, check_choice, check_path, check_text, refusal
from slmg_hf.composing.assembly import with_words
from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text, naming
from slmg_hf.formats import READABLE, LyricOnlyError, read_file
from slmg_hf.formats.json import from_dict
from slmg_hf.formats.reading import load
from slmg_hf.formats.records import FORMAT
from slmg_hf.request import MAX_TEXT
from slmg_hf.song import SENTIMENTS, Note, Song
from slmg_hf.text import parse_lyric, plain_words
from slmg_hf.text.sheet import SHEET_SUFFIXES, Sheet, read_sheet
from slmg_hf.training.examples import TrainingSong
from slmg_hf.training.label_table import LabelTables, plain_name

LABELS_NAME = "labels.csv"
_PAPERWORK = re.compile(r"(read ?me|licen[cs]e|copying|credits)\.txt", re.IGNORECASE)
_SUFFIXES = tuple(dict.fromkeys([*READABLE, *SHEET_SUFFIXES]))
_SONG_KEYS = "title sentiment key meter tempo lyrics notes chords sections style swing".split()  # of a row

logger = logging.getLogger(__name__)


@dataclass
class UserSongs:
    songs: list[TrainingSong] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # each names a file and the cause

    def skip(self, message: str) -> None:
        self.skipped.append(message)
        logger.warning("Skipped %s", message)

    def __str__(self) -> str:
        tunes = sum(not each.song.lyrics for each in self.songs)
        lyrics = sum(not each.has_melody for each in self.songs)
        return (
            f"{len(self.songs)} songs: {len(self.songs) - tunes - lyrics} with words and melody, "
            f"{tunes} with a tune alone, {lyrics} with a lyric alone"
        )


def _report(source: object, notices: Sequence[str]) -> None:
    for notice in notices:
        logger.info("%s: %s", source, notice)


def _lyric_alone(sheet: Sheet) -> TrainingSong:
    """Its notes only hold its syllables, and are not learnt."""
    lines = parse_lyric("\n".join(line for line in sheet.lines if any(map(str.isalnum, line))))
    if not lines:
        raise SlmgError("has no words")
    notes = [[Note("", 60, at, 1)] for at in range(sum(line.syllables for line in lines))]
    return TrainingSong(Song(with_words(notes, lines), sheet.title), has_melody=False)


def _from_row(row: Mapping[str, Any], name: str) -> TrainingSong:
    """A row in the JSON song format, or one with only `lyrics` or `text`."""
    if not isinstance(row, Mapping):
        raise refusal("a song", "a path, a Song or a row of a data set", row)
    if not row.get("notes"):
        if not isinstance(text := row.get("lyrics") or row.get("text"), str):
            raise SlmgError("has no notes, lyrics or text")
        check_text("a lyric", text, MAX_TEXT)
        check_choice("sentiment", row.get("sentiment"), SENTIMENTS[::-1])
        lyric = _lyric_alone(sheet := read_sheet(text))
        _report(name, sheet.notices)
        return replace(lyric, song=replace(lyric.song, sentiment=row.get("sentiment")))
    song = from_dict(
        {"format": row.get("format", FORMAT)} | {key: row[key] for key in _SONG_KEYS if row.get(key)}
    )
    return TrainingSong(
        song, row.get("has_melody") is not False, bool(row.get("meter")), row.get("broken_lines") or ()
    )


def _files(source: Path) -> Iterator[tuple[Path, Path]]:
    """Each file, and its path from where the user pointed. Hidden files are the system's, not songs.

    A folder that is not searched comes as a file, so that it is named as skipped.
    """
    with naming(source):
        source.stat()
    if not source.is_dir():
        yield source, Path(*source.resolve().parts[-2:])
        return
    for path in sorted(source.rglob("*")):
        inside = path.relative_to(source)
        is_searched = os.access(path, os.R_OK) and path.is_dir() and not path.is_symlink()
        if not is_searched and not any(part.startswith((".", "__MACOSX")) for part in inside.parts):
            yield path, Path(source.resolve().name, inside)


def _check_song_file(path: Path) -> None:
    with naming(path):
        if path.is_dir():
            raise SlmgError("is a link to a folder: name it too" if path.is_symlink() else "cannot be opened")
        if path.suffix.lower() not in _SUFFIXES:
            raise SlmgError(f"is not one of {', '.join(_SUFFIXES)}")
        if not path.is_file():  # a pipe would never end
            raise SlmgError("is not an ordinary file")
        if _PAPERWORK.fullmatch(path.name):
            raise SlmgError("is no lyric, by its name")


def _read(path: Path, lyrics_used: Mapping[Path, list[str]]) -> list[TrainingSong]:
    """A lyric is passed over if a file of the same name has already given its words."""
    _check_song_file(path)
    if path.suffix.lower() in READABLE:
        with suppress(LyricOnlyError):  # a .txt file is either UltraStar or a lyric
            readings = read_file(path)
            _report(path, [notice for reading in readings for notice in reading.notices])
            return [TrainingSong(reading.song) for reading in readings]
    with naming(path):
        lyric = _lyric_alone(sheet := read_sheet(decode_text(load(path))))
    if lyrics_used.get(path.with_suffix("")) == plain_words(lyric.song.lyrics):
        return []
    _report(path, sheet.notices)
    return [lyric]


def _labelled(each: TrainingSong, sentiments: Sequence[str | None]) -> TrainingSong:
    """With the first of `sentiments` that is one, or else with its own."""
    sentiment = next((given for given in sentiments if given in SENTIMENTS), each.song.sentiment)
    return replace(each, song=replace(each.song, sentiment=sentiment))


def add_files(found: UserSongs, sources: list[Path], labels_file: Path | None = None) -> None:
    """Add the songs in `sources`, and label those that `found` has already by their titles."""
    files = dict(pair for source in sources for pair in _files(source))
    tables = [labels_file] if labels_file else [path for path in files if path.name.lower() == LABELS_NAME]
    table_paths = set(map(os.path.realpath, tables))
    paths = [path for path in files if os.path.realpath(path) not in table_paths]
    labels = LabelTables(tables, () if labels_file else paths)
    found.songs = [_labelled(each, [labels.sentiment([each.song.title])]) for each in found.songs]
    lyrics: dict[Path, list[str]] = {}  # the words of each song so far, by its path without the extension
    paths.sort(key=lambda path: path.suffix.lower() in SHEET_SUFFIXES)  # last: a tune may have the same words
    for path in tqdm(paths, "Reading", unit="file", delay=2, disable=None):
        try:
            songs = _read(path, lyrics)
        except SlmgError as error:
            found.skip(str(error))
            continue
        parts = files[path].parts
        endings = ["/".join(parts[at:]) for at in range(len(parts))]  # "album/song.mid", then "song.mid"
        folders = [plain_name(folder) for folder in reversed(parts[:-1])]  # one may be called "positive"
        for each in songs:
            lyrics[path.with_suffix("")] = plain_words(each.song.lyrics)
            listed = labels.sentiment([str(path), *endings, path.stem, each.song.title], path)
            found.songs.append(_labelled(each, [listed, *folders]))
    for table, name in sorted(labels.unused):
        logger.warning("%s: no song that was read matches the label for %r", table, name)


def gather(songs: Any, labels: str | PathLike[str] | None = None) -> UserSongs:
    """`songs` is a path or a Song, or any iterable of paths, Songs or rows, such as a `datasets.Dataset`."""
    if isinstance(songs, Mapping):
        raise SlmgError("give one split of the data set, such as dataset['train']")
    items = as_list("songs", songs, MAX_ITEMS, str | PathLike | Song)
    found, paths = UserSongs(), []
    for number, item in enumerate(items, start=1):
        if isinstance(item, str | PathLike):
            paths.append(check_path("songs", item))
            continue
        try:
            found.songs.append(
                TrainingSong(item) if isinstance(item, Song) else _from_row(item, f"row {number}")
            )
        except SlmgError as error:
            found.skip(f"row {number}: {error}")
    add_files(found, paths, None if labels is None else check_path("labels", labels))
    if not found.songs:
        raise SlmgError("there is no song to learn from")
    return found
