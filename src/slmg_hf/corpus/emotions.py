"""The data sets that people labelled with emotions, grouped into sentiments as the thesis groups them."""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

from slmg_hf.files import naming
from slmg_hf.text import plain_words

POSITIVE = frozenset(
    """admiration amusement approval caring desire excitement gratitude joy love optimism pride relief
    anticipation trust""".split()
)
NEGATIVE = frozenset(
    """anger annoyance disappointment disapproval disgust embarrassment fear grief nervousness remorse
    sadness""".split()
)


@dataclass(frozen=True)
class Labelled:
    text: str
    positive: float  # 1, 0, or 0.5 for a text that is neutral, ambiguous or both


def _labelled(text: str, emotions: set[str]) -> Labelled:
    return Labelled(
        " ".join(plain_words(text)), (1 + bool(emotions & POSITIVE) - bool(emotions & NEGATIVE)) / 2
    )


def polar(examples: list[Labelled]) -> list[Labelled]:
    return [example for example in examples if example.positive != 0.5]


def _rows(path: Path) -> list[list[str]]:
    with naming(path):
        return [line.split("\t") for line in path.read_text("utf-8").split("\n") if line]


def read_goemotions(folder: Path, split: str) -> list[Labelled]:
    """GoEmotions' own split: "train", "dev" or "test"."""
    names = [name for (name,) in _rows(folder / "labels.txt")]
    return [
        _labelled(text.replace("[NAME]", ""), {names[int(number)] for number in numbers.split(",")})
        for text, numbers, _ in _rows(folder / f"{split}.tsv")
    ]


def read_edmonds(folder: Path, split: str) -> list[Labelled]:
    """Edmonds Dance by song title: half is "train", a fifth "dev" and the rest "test"."""
    path = folder / "EdmondsDance.csv"
    with naming(path), path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    tenths = {"train": range(5), "dev": range(5, 7), "test": range(7, 10)}[split]
    return [
        _labelled(row["Lyrics"].replace("<br>", " "), {name.lower() for name in row if row[name] == "1"})
        for row in rows
        if int(hashlib.sha256(row["Song"].lower().encode()).hexdigest(), 16) % 10 in tenths
    ]


def read_poem_sentiment(folder: Path) -> list[Labelled]:
    """All the positive and negative lines of poem_sentiment, which is only ever a test set."""
    rows = [row for split in ("train", "dev", "test") for row in _rows(folder / f"{split}.tsv")]
    return [Labelled(text, float(label == "1")) for _, text, label in rows if label in ("1", "-1")]
