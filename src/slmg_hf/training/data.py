"""The songs that the shipped models learn from."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.corpus.parquet import SPLITS
from slmg_hf.corpus.tunes import has_tunes, read_tunes
from slmg_hf.corpus.versions import group_songs
from slmg_hf.errors import SlmgError
from slmg_hf.formats import READABLE, read_songs
from slmg_hf.song import Song
from slmg_hf.training.examples import TrainingSong

_DAMAGED = 0.1  # with a larger share of broken lines, a song has lost syllables in its other lines too
_SOURCES = {"lead-sheets": "lead sheets", "hymns": "hymns"}  # of the collections whose words are not pop
# The twentieths of each collection that are in each split. Fine-tuning is measured on the test hymns.
_NOTATED_SPLITS = {
    "lead sheets": {"validation": range(1), "test": range(1, 3), "train": range(3, 20)},
    "hymns": {"validation": range(1), "test": range(1, 9), "train": range(9, 20)},
}
NOTATED_FOLDERS = {"lead sheets": "openewld", "hymns": "openhymnal"}
_Splits = dict[str, list[tuple[Path, Song]]]

logger = logging.getLogger(__name__)


def corpus_segments(folder: Path, split: str, size: int) -> list[TrainingSong]:
    """Each different segment once."""
    return [
        TrainingSong(
            song_of(row),
            has_melody=row["has_melody"],
            has_bars=False,
            positive=[(0, len(row["notes"]), row["positive"])],
            source="damaged songs" if row["broken_lines"] else "songs",
            is_segment=True,
        )
        for row in {row["lyrics"]: row for row in read_rows(folder, f"segments-{size}", split)}.values()
    ]


def corpus_songs(folder: Path, split: str) -> list[TrainingSong]:
    labels = defaultdict(list)
    for row in read_rows(folder, "segments-20", split):
        labels[row["song"]].append((row["first_note"], len(row["notes"]), row["positive"]))
    return [
        TrainingSong(
            song_of(row),
            has_melody=row["has_melody"],
            has_bars=False,
            broken_lines=frozenset(row["broken_lines"]),
            positive=labels[row["song"]],
            source="damaged songs"
            if len(row["broken_lines"]) > _DAMAGED * (row["notes"][-1]["line"] + 1)
            else "songs",
        )
        for row in read_rows(folder, "songs", split)
    ]


def corpus_tunes(folder: Path, split: str) -> list[TrainingSong]:
    """The songs with true bars and chords."""
    return [
        TrainingSong(
            tune.song,
            source=_SOURCES.get(tune.collection, "songs"),
            has_rests=tune.collection != "rolling-stone",
        )
        for tune in read_tunes(folder, split)
    ]


def _read_folder(folder: Path) -> Iterator[tuple[Path, Song]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix in READABLE and path.suffix != ".txt":
            try:
                yield from ((path, song) for song in read_songs(path)[:1] if song.lyrics)
            except SlmgError as error:
                logger.warning("Skipped %s", error)


def _split_collection(data: Path, source: str) -> _Splits:
    """Songs that share a tune or a text fall in the same split."""
    found = list(_read_folder(data / NOTATED_FOLDERS[source]))
    if not found:
        raise SlmgError(f"{data / NOTATED_FOLDERS[source]}: has no songs")
    groups = group_songs([song for _, song in found], [True] * len(found))
    names: dict[int, str] = {}
    splits: _Splits = {split: [] for split in _NOTATED_SPLITS[source]}
    for (path, song), group in zip(found, groups, strict=True):
        twentieth = int(hashlib.sha256(names.setdefault(group, path.name).encode()).hexdigest(), 16) % 20
        [split] = [split for split, twentieths in _NOTATED_SPLITS[source].items() if twentieth in twentieths]
        splits[split].append((path, song))
    return splits


def notated_songs(data: Path) -> dict[str, _Splits]:
    """The lead sheets and the hymns, by split. No song is held out if either collection trains on it."""
    sources = {source: _split_collection(data, source) for source in NOTATED_FOLDERS}
    found = [(split, *each) for splits in sources.values() for split in splits for each in splits[split]]
    groups = group_songs([song for *_, song in found], [True] * len(found))
    group_of = {path: group for (_, path, _), group in zip(found, groups, strict=True)}
    learnt = {group_of[path] for split, path, _ in found if split == "train"}
    for splits in sources.values():
        for split in ("validation", "test"):
            splits[split] = [(path, song) for path, song in splits[split] if group_of[path] not in learnt]
    return sources


def lead_sheets_and_hymns(data: Path) -> dict[str, list[TrainingSong]]:
    """Each split of them, read from their own files."""
    sources = notated_songs(data)
    return {
        split: [
            TrainingSong(song, source=name) for name, splits in sources.items() for _, song in splits[split]
        ]
        for split in SPLITS
    }


def barred_songs(corpus: Path, data: Path) -> dict[str, list[TrainingSong]]:
    """Each split of the songs in bars: the corpus's tunes, or without those the lead sheets and hymns."""
    if has_tunes(corpus):
        return {split: corpus_tunes(corpus, split) for split in SPLITS}
    if not all((data / folder).is_dir() for folder in NOTATED_FOLDERS.values()):
        folders = " and ".join(NOTATED_FOLDERS.values())
        raise SlmgError(
            f"{corpus}: has no tunes: give --data, with {folders}, or build it again with --tunes"
        )
    return lead_sheets_and_hymns(data)
