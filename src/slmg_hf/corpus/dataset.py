"""The corpus as a folder that `datasets.load_dataset` opens."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet
from tqdm import tqdm

from slmg_hf.corpus.cleaning import CorpusSong, clean_songs
from slmg_hf.corpus.labels import LABELS, UNKNOWN, confident_label, positive_probabilities, write_labels
from slmg_hf.corpus.parquet import NOTE, SPLITS, read_table, write_config
from slmg_hf.corpus.segments import SEGMENT_SIZES, segments, word_segments
from slmg_hf.corpus.tunes.collecting import collect_tunes
from slmg_hf.corpus.tunes.splits import split_tunes
from slmg_hf.corpus.tunes.table import CHARTS, TUNES, write_tunes
from slmg_hf.corpus.upstream import LINE_LEVEL, WORD_LEVEL, read_upstream
from slmg_hf.corpus.word_level import word_level_songs
from slmg_hf.errors import SlmgError
from slmg_hf.files import check_only_ours, naming, replacing
from slmg_hf.formats.json import FORMAT
from slmg_hf.song import Note, Song

# The configurations that come from Yu's files, with the size of their segments.
CONFIGS = {"songs": 0} | {f"segments-{size}": size for size in SEGMENT_SIZES}
ALL_CONFIGS = (*CONFIGS, TUNES, CHARTS)
ANALYSIS = "analysis.parquet"

_SCHEMA = pa.schema(
    {
        "format": pa.int16(),
        "song": pa.string(),
        "split": pa.string(),
        "first_note": pa.int32(),
        "lyrics": pa.string(),
        "notes": pa.list_(pa.struct(NOTE)),
        "key": pa.string(),
        "tempo": pa.float64(),
        "has_melody": pa.bool_(),
        "broken_lines": pa.list_(pa.int32()),
    }
)
_CARD = """
# Lyrics and melodies with sentiment

{} the corpus of Yu, Srivastava and Canales, split by song, and {}.
The configurations `tunes` and `charts`, if it has them, are songs of other collections, with bars and chords.
The lyrics are those of commercial songs: keep this folder private.
"""

Cut = Callable[[Song, int], Iterable[tuple[int, Song]]]


def _row(each: CorpusSong, first: int, part: Song) -> dict[str, Any]:
    broken = (line - each.song.notes[first].line for line in each.broken_lines)
    return {
        "format": FORMAT,
        "song": each.id,
        "group": each.group,
        "split": each.split,
        "first_note": first,
        "lyrics": part.lyrics,
        "notes": list(map(attrgetter(*NOTE), part.notes)),
        "key": part.key,
        "tempo": part.tempo,
        "has_melody": each.has_melody,
        "broken_lines": [line for line in broken if 0 <= line <= part.notes[-1].line],
    }


def _table(songs: Sequence[CorpusSong], name: str, cut: Cut) -> pa.Table:
    """The songs or their segments, with no labels yet."""
    schema = _SCHEMA.insert(2, pa.field("group", pa.string())) if songs[0].group else _SCHEMA
    size, batches = CONFIGS[name], []
    for each in tqdm(songs, f"Making {name}", unit="song", disable=None):
        parts = cut(each.song, size) if size else [(0, each.song)]
        batches.append(pa.RecordBatch.from_pylist([_row(each, *part) for part in parts], schema))
    return pa.Table.from_batches(batches).combine_chunks()


def _labels(tables: Mapping[str, pa.Table], annotator: str | None) -> dict[str, list[float]]:
    """The probability that each row of each table is positive, from its own words."""
    texts = [text for table in tables.values() for text in table["lyrics"].to_pylist()]
    answers = iter(positive_probabilities(texts, annotator))
    return {name: [next(answers) for _ in range(len(table))] for name, table in tables.items()}


def with_labels(table: pa.Table, positives: Sequence[float]) -> pa.Table:
    sentiments = pa.array(map(confident_label, positives), pa.string())
    return table.append_column("positive", pa.array(positives, pa.float64())).append_column(
        "sentiment", sentiments
    )


def _write_analysis(songs: pa.Table, path: Path) -> None:
    """Each song's key, tempo, length and flaws, without words or notes, so that it can be published."""
    analysis = songs.drop_columns(["format", "lyrics", "notes"])
    analysis = analysis.append_column("length", pc.list_value_length(songs["notes"]))
    parquet.write_table(analysis, path, compression="zstd")


def data_configs(folder: Path) -> list[dict[str, Any]]:
    """The `configs` of a card for the data files in `folder`."""
    return [
        {
            "config_name": name,
            "default": name == "songs",
            "data_files": [{"split": file.stem, "path": f"{name}/{file.name}"} for file in files],
        }
        for name in ALL_CONFIGS
        if (files := sorted((folder / name).glob("*.parquet")))
    ]


def _is_of_a_corpus(name: str) -> bool:
    tables = (f"{config}/{split}.parquet" for config in ALL_CONFIGS for split in SPLITS)
    return name in (LABELS, ANALYSIS, "README.md", *ALL_CONFIGS, *tables) or Path(name).name == ".DS_Store"


def build_corpus(
    source: str | None,
    folder: Path,
    annotator: str | None = None,
    *,
    word_level: bool = False,
    labelled: bool = True,
    tunes: Path | None = None,
) -> list[CorpusSong]:
    """Clean, split and label the upstream files at `source`, a folder, archive or URL, into `folder`.

    Without a source they are downloaded. `word_level` makes the thesis's corpus, which is not cleaned.
    `tunes` is a folder that holds the collections with true bars, which become two more configurations.
    """
    check_only_ours(folder, _is_of_a_corpus)
    collected = collect_tunes(tunes) if tunes else []
    if word_level:
        songs = word_level_songs(read_upstream(source, WORD_LEVEL))
    elif not (songs := clean_songs(read_upstream(source, LINE_LEVEL))):
        raise SlmgError(f"{source}: has no clean English song")
    tables = {name: _table(songs, name, word_segments if word_level else segments) for name in CONFIGS}
    if labelled:
        labels = _labels(tables, annotator)
    else:
        labels = {name: [UNKNOWN] * len(table) for name, table in tables.items()}
    card = _CARD.format(
        "The word-level files, uncleaned, of" if word_level else "Cleaned from",
        "labelled by a model" if labelled else "not labelled",
    )
    check_only_ours(folder, _is_of_a_corpus)  # again, since minutes have passed
    with naming(folder), replacing(folder.resolve()) as draft:
        finished = {name: with_labels(table, labels[name]) for name, table in tables.items()}
        for name, table in finished.items():
            write_config(table, draft / name)
        write_labels(finished, draft / LABELS)
        if collected:
            write_tunes(split_tunes(collected, [(each.song, each.split) for each in songs]), draft)
        _write_analysis(tables["songs"], draft / ANALYSIS)
        (draft / "README.md").write_text(
            f"---\nconfigs: {json.dumps(data_configs(draft))}\n---\n{card}", "utf-8"
        )
    return songs


def read_rows(folder: Path, name: str, split: str) -> list[dict[str, Any]]:
    path = folder / name / f"{split}.parquet"
    if not path.is_file():
        raise SlmgError(f"{folder}: has no {split} split of {name}: build the corpus with `slmg corpus`")
    return read_table(path).to_pylist()


def song_of(row: Mapping[str, Any]) -> Song:
    song = Song([Note(**note) for note in row["notes"]], key=row["key"], tempo=row["tempo"])
    return replace(song, sentiment=row["sentiment"])
