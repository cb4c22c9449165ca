"""Tune a pretrained language model's adapter on lyrics."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch

from slmg_hf.checkpoints.base_models import fetch_base
from slmg_hf.checkpoints.loading import loading
from slmg_hf.lyrics.lyricist import SlmgLyricist
from slmg_hf.lyrics.page import as_text, heading
from slmg_hf.song import SENTIMENTS
from slmg_hf.text import plain_words
from slmg_hf.text.word import CLINGING_WORDS, FUNCTION_WORDS
from slmg_hf.training.adapters import with_adapter
from slmg_hf.training.data import corpus_songs
from slmg_hf.training.examples import TrainingSong, as_batch
from slmg_hf.training.loop import Progress, Task, fit
from slmg_hf.training.recipe import Job
from slmg_hf.training.sampling import batches_by_length, in_order
from slmg_hf.training.schedule import Schedule

_LINES, _LONGEST_LINE = 8, 24  # in an excerpt; words
_CLEAR_MOOD = 1.5  # log-odds
_WITH_SUBJECT = 0.5  # share of excerpts
_RARE_WORDS = 6  # of an excerpt, from which two or three are drawn as its subject
_LEAST_VARIETY = 0.62  # the share of an excerpt's words that differ: with less, it is a chant
_HELD_OUT_SONGS = 24


class Excerpt(NamedTuple):
    """Some lines of a song, as one row for the lyricist."""

    lines: list[list[str]]
    sentiment: str | None


def excerpts(each: TrainingSong) -> Iterator[Excerpt]:
    """The song's different whole lines, eight at a time."""
    odds = np.zeros(len(each.song.notes))
    for first, count, positive in each.positive:
        odds[first : first + count] = math.log((positive + 1e-3) / (1 - positive + 1e-3))
    places = [list(group) for _, group in groupby(range(len(odds)), lambda at: each.song.notes[at].line)]
    lines = {
        tuple(words[:_LONGEST_LINE]): odds[place].mean()
        for sung, place in zip(each.song.words, places, strict=True)
        if (words := plain_words(" ".join(sung))) and each.song.notes[place[0]].line not in each.broken_lines
    }
    for start in range(0, len(lines), _LINES):
        mood = np.mean(list(lines.values())[start : start + _LINES])
        sentiment = SENTIMENTS[int(mood > 0)] if abs(mood) > _CLEAR_MOOD else None
        yield Excerpt([list(line) for line in list(lines)[start : start + _LINES]], sentiment)


def encode_excerpt(
    lyricist: SlmgLyricist, opening: str, lines: Sequence[Sequence[str]]
) -> dict[str, np.ndarray]:
    """The lines are learnt, and their heading is not."""
    start, lyric = lyricist.encode(opening), lyricist.encode("".join(as_text(line) + "\n" for line in lines))
    ids = np.array(start + lyric)
    return {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "labels": np.array([-100] * len(start) + lyric),
    }


def _subject(excerpt: Excerpt, counts: Counter[str], rng: random.Random) -> str | None:
    """A few of its rarer words, which teach the model to take up the words of a heading."""
    words = (
        {word for line in excerpt.lines for word in line if len(word) > 3} - FUNCTION_WORDS - CLINGING_WORDS
    )
    rarest = sorted(words, key=lambda word: (counts[word], word))[:_RARE_WORDS]
    if len(rarest) < 3 or rng.random() > _WITH_SUBJECT:
        return None
    return rng.choice([" and ", " "]).join(rng.sample(rarest, rng.choice([2, 3])))


def lyricist_task(
    lyricist: SlmgLyricist, train: Sequence[Excerpt], held_out: Sequence[Excerpt], schedule: Schedule
) -> Task:
    rng = random.Random(schedule.seed)
    counts = Counter(word for excerpt in train for line in excerpt.lines for word in line)
    rows = [
        encode_excerpt(lyricist, heading(each.sentiment, _subject(each, counts, rng)), each.lines)
        for each in train
    ]
    indices_at = batches_by_length([len(row["labels"]) for row in rows], schedule.batch_size, schedule.seed)
    unseen = [encode_excerpt(lyricist, heading(None, None), each.lines) for each in held_out]
    unseen.sort(key=lambda row: len(row["labels"]))
    return Task(
        lyricist.model,
        lambda step: as_batch([rows[index] for index in indices_at(step)]),
        list(map(as_batch, in_order(unseen, 4))),
        weigh=lambda batch: float((batch["labels"] != -100).sum()),
    )


def _is_well_kept(excerpt: Excerpt) -> bool:
    """Whether it is whole, is not a chant, and has no line that was broken in the wrong place."""
    words = [word for line in excerpt.lines for word in line]
    dangling = any(line[-1] in CLINGING_WORDS for line in excerpt.lines)
    return len(excerpt.lines) == _LINES and len(set(words)) > _LEAST_VARIETY * len(words) and not dangling


def train_lyricist(job: Job) -> tuple[torch.nn.Module, Progress]:
    """It sees only part of the corpus: the best-kept excerpts, and mostly those with a mood."""
    with loading(job.settings["backbone"]) as backbone:
        lyricist = SlmgLyricist.from_pretrained(fetch_base(backbone))
    train, held_out = corpus_songs(job.corpus, "train"), corpus_songs(job.corpus, "validation")
    schedule = job.schedule
    torch.manual_seed(schedule.seed)
    lyricist.model = with_adapter(lyricist.model, "CAUSAL_LM", **job.settings)
    best = [
        part for each in train if len(each.broken_lines) < 2 for part in excerpts(each) if _is_well_kept(part)
    ]
    best = [part for at, part in enumerate(best) if part.sentiment or at % 2]
    unseen = [part for each in held_out[:_HELD_OUT_SONGS] for part in list(excerpts(each))[:1]]
    return lyricist.model, fit(lyricist_task(lyricist, best, unseen, schedule), schedule, job.work)
