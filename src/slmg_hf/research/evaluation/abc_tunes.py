"""The table on the models that write ABC."""

import math
import re
from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from tqdm import tqdm

from slmg_hf.corpus.emotions import read_poem_sentiment
from slmg_hf.errors import SlmgError
from slmg_hf.formats.abc import read
from slmg_hf.research.abc.model import SlmgForAbcGeneration
from slmg_hf.research.abc.pipeline import chooses_minor
from slmg_hf.research.abc.stanzas import Stanza, songs_by_split, stanzas_of
from slmg_hf.research.abc.text import Cursor, Words
from slmg_hf.research.evaluation.bench import ABC_WRITER, Bench, NothingToMeasureError
from slmg_hf.research.evaluation.intervals import percentage, ratio
from slmg_hf.tables import Cell, Table, by_row

_LENGTH = r"[1-8]?(?:/2)?"
_NOTE = rf"(?:\^\^?|__?|=)?[A-Ga-g](?:,+|'+)?{_LENGTH}"
_TIED = rf"{_NOTE}(?:-[ |\n]*{_NOTE})*"
_SLURRED = rf"\((?:{_TIED}|z{_LENGTH}|[ |\n])+\)"
_TUNE = re.compile(rf"M:[34]/4\nL:1/8\nK:(?:C|Am)\n(?:{_TIED}|{_SLURRED}|z{_LENGTH}|[ |\n])+(?<=\|)\]")
_BATCH = 128


def soundness(words: Words, tune: str) -> tuple[bool, bool, bool]:
    """Whether a tune is valid ABC, has only full bars, and has exactly one note or slur a syllable."""
    cursor, bars = Cursor(words), []
    for character in tune:
        bars += [cursor.filled + cursor.length == cursor.bar] * (character == "|")
        cursor.read(character)
    try:
        is_valid = bool(_TUNE.fullmatch(tune) and read(f"X:1\n{tune}\n".encode()))
    except SlmgError:
        is_valid = False
    return is_valid, tune.endswith("|]") and all(bars), len(cursor.heads) == len(cursor.syllables)


@torch.no_grad()
def _bits(model: SlmgForAbcGeneration, stanzas: Sequence[Stanza]) -> list[float]:
    batch = model.batch([model.encode(each.words, each.tune) for each in stanzas])
    nats = cross_entropy(model(**batch).logits.transpose(1, 2), batch["labels"], reduction="none")
    return (nats.sum(1) / math.log(2)).tolist()


def _minor_by_mood(
    name: str, is_minor: Sequence[bool], positive: Sequence[float], songs: Sequence[int]
) -> dict[str, Cell]:
    moods = {"negative": np.less(positive, 0.5), "positive": np.greater_equal(positive, 0.5)}
    return {
        f"{name}: minor for {mood} words, %": percentage(np.array(is_minor)[own], np.array(songs)[own])
        for mood, own in moods.items()
    }


def _of_tunes(stanzas: Sequence[Stanza], tunes: Sequence[str]) -> dict[str, Cell]:
    songs = [each.song for each in stanzas]
    checks = np.array([soundness(each.words, tune) for each, tune in zip(stanzas, tunes, strict=True)])
    names = ("valid ABC", "full bars", "a note for each syllable", "all three")
    return {
        f"Raw: {name}, %": percentage(hits, songs)
        for name, hits in zip(names, [*checks.T, checks.all(1)], strict=True)
    } | _minor_by_mood("Raw", ["K:Am" in tune for tune in tunes], [each.positive for each in stanzas], songs)


def _of_model(model: SlmgForAbcGeneration, stanzas: Sequence[Stanza]) -> dict[str, Cell]:
    bits, tunes, is_minor = [], [], []
    for at in tqdm(range(0, len(stanzas), _BATCH), model.name_or_path, leave=False, disable=None):
        own = stanzas[at : at + _BATCH]
        bits += _bits(model, own)
        tunes += model.generate([each.words for each in own], seed=at)
        is_minor += chooses_minor(model, [each.words for each in own])
    songs = [each.song for each in stanzas]
    return {
        "Bits per character": ratio(bits, [len(each.tune) - 1 for each in stanzas], songs),
        **_of_tunes(stanzas, tunes),
        **_minor_by_mood("melody", is_minor, [each.positive for each in stanzas], songs),
    }


def abc(bench: Bench) -> Table:
    """The ABC writers on the test songs' stanzas, whose moods are model-labelled, and on verse."""
    if bench.model and not bench.abc_writers:
        raise NothingToMeasureError(f"it needs --model {ABC_WRITER}")
    models, corpus, data, limit = bench.abc_writers or [ABC_WRITER], bench.corpus, bench.data, bench.limit
    loaded = [SlmgForAbcGeneration.from_pretrained(name) for name in models]
    stanzas = list(stanzas_of(songs_by_split(corpus, data, ["test"])["test"]))
    verses = read_poem_sentiment(data / "poem_sentiment")[:limit]
    if not stanzas:
        raise SlmgError(f"{corpus}: has no test song with a melody")
    Random(0).shuffle(stanzas)
    stanzas = sorted(stanzas[:limit], key=lambda each: len(each.tune))
    columns: dict[str, dict[str, Cell]] = {}
    for name, model in zip(models, loaded, strict=True):
        is_minor, moods = chooses_minor(model, [v.text for v in verses]), [v.positive for v in verses]
        columns[name if model.name_or_path in columns else model.name_or_path] = {
            "Stanzas": len(stanzas),
            **_of_model(model, stanzas),
            **_minor_by_mood("melody, poem_sentiment", is_minor, moods, range(len(verses))),
        }
    columns["Real songs"] = {"Stanzas": len(stanzas)} | _of_tunes(stanzas, [each.tune for each in stanzas])
    return by_row(columns)
