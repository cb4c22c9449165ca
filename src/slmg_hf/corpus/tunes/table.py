"""Tunes as the rows of two configurations of the corpus."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import pyarrow as pa

from slmg_hf.corpus.parquet import NOTE, read_table, write_config
from slmg_hf.corpus.tunes.tune import Passage, Tune
from slmg_hf.errors import SlmgError
from slmg_hf.song import Chord, Note, Section

TUNES, CHARTS = "tunes", "charts"  # the songs with a melody, and those with only chords

_PARTS: dict[str, tuple[type, dict[str, Any]]] = {
    "notes": (Note, NOTE),
    "chords": (Chord, {"symbol": pa.string(), "start": pa.float64()}),
    "sections": (Section, {"name": pa.string(), "line": pa.int32()}),
    "form": (Passage, {"name": pa.string(), "start": pa.float64(), "end": pa.float64()}),
}
_FACTS = {
    "id": pa.string(),
    "collection": pa.string(),
    "split": pa.string(),
    "title": pa.string(),
    "key": pa.string(),
    "meter": pa.list_(pa.int8()),
    "tempo": pa.float64(),
    "style": pa.string(),
    "swing": pa.bool_(),
    "valence": pa.float64(),
}
_SCHEMA = pa.schema(
    _FACTS
    | {"lyrics": pa.string()}
    | {name: pa.list_(pa.struct(fields)) for name, (_, fields) in _PARTS.items()}
)


def _row(tune: Tune) -> dict[str, Any]:
    facts = {name: getattr(tune, name) for name in _FACTS}
    parts = {
        name: list(map(attrgetter(*fields), getattr(tune, name))) for name, (_, fields) in _PARTS.items()
    }
    return facts | parts | {"lyrics": tune.song.lyrics if tune.notes else ""}


def _tune(row: Mapping[str, Any]) -> Tune:
    facts = {name: row[name] for name in _FACTS}
    parts = {name: tuple(kind(**each) for each in row[name]) for name, (kind, _) in _PARTS.items()}
    fields: dict[str, Any] = facts | parts | {"meter": tuple(row["meter"])}
    return Tune(**fields)


def write_tunes(tunes: Sequence[Tune], folder: Path) -> None:
    for config, has_notes in ((TUNES, True), (CHARTS, False)):
        if rows := [_row(tune) for tune in tunes if bool(tune.notes) == has_notes]:
            write_config(pa.Table.from_pylist(rows, _SCHEMA), folder / config)


def has_tunes(folder: Path | str) -> bool:
    """Whether the corpus in `folder` was built with them. None was before version 0.3.0."""
    return Path(folder, TUNES).is_dir()


def read_tunes(folder: Path | str, split: str, config: str = TUNES) -> list[Tune]:
    """One split of the corpus in `folder`. In a small corpus it may be empty."""
    if not has_tunes(folder):
        raise SlmgError(f"{folder}: has no tunes: build the corpus with `slmg corpus --tunes DATA`")
    path = Path(folder, config, f"{split}.parquet")
    return [_tune(row | {"split": split}) for row in read_table(path).to_pylist()] if path.is_file() else []
