"""Sentiment labels, kept without their text: each is filed under a digest of its words."""

import csv
import gzip
import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from slmg_hf.files import write_file
from slmg_hf.models.shipped import PRETRAINED
from slmg_hf.song import SENTIMENTS

SHIPPED_LABELS = PRETRAINED / "labels.csv.gz"
CONFIDENT = 0.95  # the thesis labels only what its annotator is surer of than this


def confident_label(positive: float) -> str | None:
    return SENTIMENTS[positive > 0.5] if max(positive, 1 - positive) > CONFIDENT else None


def pooled(probabilities: np.ndarray) -> float:
    """The probability that has the mean log-odds of those that are known."""
    known = probabilities[~np.isnan(probabilities)]
    return round(float(expit(logit(known).clip(-10, 10).mean())), 4) if len(known) else 0.5


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]


def positive_probabilities(texts: Sequence[str], annotator: str | None = None) -> list[float]:
    """What `annotator` says of each text. Without one, the shipped annotator's stored answers serve first."""
    known: dict[str, float] = {}
    if annotator is None:
        with gzip.open(SHIPPED_LABELS, "rt", encoding="ascii") as file:
            known = {row["digest"]: float(row["positive"]) for row in csv.DictReader(file)}
    if missing := [text for text in texts if _digest(text) not in known]:
        from slmg_hf.models.annotator import SlmgAnnotator

        answers = SlmgAnnotator.from_pretrained(annotator or "slmg-annotator").positive_probability(missing)
        known |= {_digest(text): round(answer, 4) for text, answer in zip(missing, answers, strict=True)}
    return [known[_digest(text)] for text in texts]


def write_labels(rows: Iterable[Mapping[str, Any]], path: Path) -> None:
    """Save each row's song, split, place and probability."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["song", "split", "first_note", "notes", "digest", "positive"])
    for row in rows:
        place = [row["song"], row["split"], row["first_note"], len(row["notes"])]
        writer.writerow([*place, _digest(row["lyrics"]), row["positive"]])
    write_file(path, gzip.compress(table.getvalue().encode(), mtime=0))
