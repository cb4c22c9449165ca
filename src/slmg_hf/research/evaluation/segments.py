"""The corpus's segments, read as columns: as Python objects they would take minutes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from slmg_hf.corpus.parquet import SPLITS, read_table
from slmg_hf.errors import SlmgError


def read_segments(corpus: Path, size: int, splits: Sequence[str] = SPLITS) -> pa.Table:
    """Intervals go by the column "group", which joins the versions of a song where a corpus has several."""
    paths = [path for split in splits if (path := corpus / f"segments-{size}/{split}.parquet").is_file()]
    if not paths:
        raise SlmgError(
            f"{corpus}: has no {' or '.join(splits)} split of segments-{size}: "
            "build the corpus with `slmg corpus`"
        )
    segments = pa.concat_tables(map(read_table, paths))
    return segments if "group" in segments.column_names else segments.append_column("group", segments["song"])


def sample(segments: pa.Table, count: int | None) -> pa.Table:
    """A fixed random choice, which begins with any smaller one. None leaves the table as it is."""
    return segments.take(np.random.default_rng(0).permutation(len(segments))[:count]) if count else segments


def sound_segments(corpus: Path, split: str, count: int) -> list[dict[str, Any]]:
    """A sample of the 20-note segments that have a real melody and no broken line."""
    segments = read_segments(corpus, 20, [split])
    broken, notes = (compute.list_value_length(compute.field(name)) for name in ("broken_lines", "notes"))
    segments = segments.filter(compute.field("has_melody") & (broken == 0) & (notes >= 20))
    if not len(segments):
        raise SlmgError(f"{corpus}: has no {split} segment with a melody and whole words")
    return sample(segments, count).to_pylist()
