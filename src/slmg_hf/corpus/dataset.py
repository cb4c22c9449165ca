"""The corpus as a folder that `datasets.load_dataset` opens."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from slmg_hf.corpus.cleaning import CorpusSong, clean_songs
from slmg_hf.corpus.labels import confident_label, pooled, positive_probabilities, write_labels
from slmg_hf.corpus.segments import SEGMENT_SIZES, segments
from slmg_hf.corpus.upstream import read_upstream
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming, replacing
from slmg_hf.formats.json import FORMAT
from slmg_hf.song import Note, Song

SPLITS = ("train", "validation", "test")
CONFIGS = {"songs": 0} | {f"segments-{size}": size for size in SEGMENT_SIZES}

_NOTE = {
    "syllable": pa.string(),
    "pitch": pa.int16(),
    "start": pa.float64(),
    "duration": pa.float64(),
    "word": pa.int32(),
    "line": pa.int32(),
}
_SCHEMA = pa.schema(
    {
        "format": pa.int16(),
        "song": pa.string(),
        "first_note": pa.int32(),
        "lyrics": pa.string(),
        "notes": pa.list_(pa.struct(_NOTE)),
        "key": pa.string(),
        "tempo": pa.float64(),
        "has_melody": pa.bool_(),
        "broken_lines": pa.list_(pa.int32()),
        "positive": pa.float64(),
        "sentiment": pa.string(),
    }
)
_CARD = """
# Lyrics and melodies with sentiment

Cleaned from the corpus of Yu, Srivastava and Canales, split by song, and labelled by a model.
The lyrics are those of commercial songs: keep this folder private.
"""


def _rows(songs: Sequence[CorpusSong], size: int) -> Iterator[dict[str, Any]]:
    for each in songs:
        for first, part in segments(each.song, size) if size else [(0, each.song)]:
            broken = (line - each.song.notes[first].line for line in each.broken_lines)
            yield {
                "format": FORMAT,
                "song": each.id,
                "split": each.split,
                "first_note": first,
                "lyrics": part.lyrics,
                "notes": [{name: getattr(note, name) for name in _NOTE} for note in part.notes],
                "key": part.key,
                "tempo": part.tempo,
                "has_melody": each.has_melody,
                "broken_lines": [line for line in broken if 0 <= line <= part.notes[-1].line],
            }


def label_notes(songs: Sequence[CorpusSong], annotator: str | None) -> dict[str, np.ndarray]:
    """For each note of each song, the probability of its shortest segment, or NaN if it is in none."""
    size = SEGMENT_SIZES[0]
    parts = [(each.id, first, part.lyrics) for each in songs for first, part in segments(each.song, size)]
    labels = {each.id: np.full(len(each.song.notes), np.nan) for each in songs}
    answers = positive_probabilities([text for _, _, text in parts], annotator)
    for (song, first, _), positive in zip(parts, answers, strict=True):
        labels[song][first : first + size] = positive
    return labels


def write_config(
    songs: Sequence[CorpusSong], name: str, folder: Path, labels: Mapping[str, np.ndarray]
) -> list[dict[str, Any]]:
    """Write the songs or their segments, and return the rows. The annotator reads each word only once."""
    rows = list(_rows(songs, CONFIGS[name]))
    for row in rows:
        row["positive"] = pooled(labels[row["song"]][row["first_note"] :][: len(row["notes"])])
        row["sentiment"] = confident_label(row["positive"])
    (folder / name).mkdir(parents=True)
    for split in SPLITS:
        if chosen := [row for row in rows if row["split"] == split]:
            parquet.write_table(pa.Table.from_pylist(chosen, _SCHEMA), folder / name / f"{split}.parquet")
    return rows


def write_card(folder: Path) -> None:
    configs = [
        {
            "config_name": name,
            "default": name == "songs",
            "data_files": [{"split": file.stem, "path": f"{name}/{file.name}"} for file in files],
        }
        for name in CONFIGS
        if (files := sorted((folder / name).glob("*.parquet")))
    ]
    (folder / "README.md").write_text(f"---\nconfigs: {json.dumps(configs)}\n---\n{_CARD}", "utf-8")


def build_corpus(source: str, folder: Path, annotator: str | None = None) -> list[CorpusSong]:
    """Clean, split and label the upstream files at `source`, a folder, archive or URL, into `folder`."""
    songs = clean_songs(read_upstream(source))
    if not songs:
        raise SlmgError(f"{source}: has no clean English song")
    labels = label_notes(songs, annotator)
    with replacing(folder.resolve()) as draft:
        for name, size in CONFIGS.items():
            rows = write_config(songs, name, draft, labels)
            if size == SEGMENT_SIZES[0]:
                write_labels(rows, draft / "labels.csv.gz")
            del rows
        write_card(draft)
    return songs


def read_rows(folder: Path, name: str, split: str) -> list[dict[str, Any]]:
    path = folder / name / f"{split}.parquet"
    if not path.is_file():
        raise SlmgError(f"{folder}: has no {split} split of {name}: build the corpus with `slmg corpus`")
    with naming(path):
        return parquet.read_table(path).to_pylist()


def song_of(row: Mapping[str, Any]) -> Song:
    song = Song([Note(**note) for note in row["notes"]], key=row["key"], tempo=row["tempo"])
    return replace(song, sentiment=row["sentiment"])
