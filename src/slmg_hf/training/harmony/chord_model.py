"""Train the chord model's two networks, and count how real songs change from chord to chord."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np

from slmg_hf.composing.harmony import following, leading
from slmg_hf.composing.harmony.model import ChordModel
from slmg_hf.composing.harmony.vocabulary import (
    FAMILIES,
    KNOWN_STYLES,
    SECTIONS,
    Vocabulary,
    style_number,
)
from slmg_hf.corpus.tunes import CHARTS, TUNES, Tune, read_tunes
from slmg_hf.errors import SlmgError
from slmg_hf.music.key import SCALES
from slmg_hf.music.numerals import Numeral
from slmg_hf.training.harmony.examples import (
    PIECE_BARS,
    chords_at,
    numerals_of,
    sections_of,
    weight_of,
)
from slmg_hf.training.harmony.follower import follower_task
from slmg_hf.training.harmony.leader import leader_task
from slmg_hf.training.harmony.network import Network
from slmg_hf.training.loop import fit
from slmg_hf.training.recipe import Job

_SONGS_FOR_A_CHORD = 20  # a rarer chord is learnt as the nearest plainer one
_ROUND_PRIOR = 0.05  # how much of all its style's counts each section borrows
_CHANGE_PRIOR = 0.02  # how much of all styles' counts each style borrows


def _vocabulary(tunes: Sequence[Tune]) -> Vocabulary:
    """The chords of many songs, and always the plain triads of the scale."""
    songs = Counter(chord for tune in tunes for chord in set(numerals_of(tune)) if chord)
    plain = map(Numeral, SCALES["major"], ("", "m", "m", "", "", "m", "dim"))
    return Vocabulary(sorted({*plain, *(chord for chord in songs if songs[chord] >= _SONGS_FOR_A_CHORD)}))


def _count_changes(tunes: Sequence[Tune], vocabulary: Vocabulary) -> np.ndarray:
    """[style, place of the beat, family, next family]: log-probabilities. No style counts all songs."""
    counts = np.zeros((len(KNOWN_STYLES), following.PLACES, FAMILIES + 1, FAMILIES + 1))
    for tune in (tune for tune in tunes if tune.form):
        times = np.arange(0, tune.form[-1].end, following.beat_length(tune.meter))
        families = vocabulary.families[chords_at(tune, times, vocabulary)]
        places = following.beat_places(times, tune.meter)
        np.add.at(
            counts[style_number(tune.style)], (places[1:], families[:-1], families[1:]), weight_of(tune)
        )
    counts = counts[:, :, :FAMILIES, :FAMILIES]
    every_style = counts.sum(0) + 0.1 + np.eye(FAMILIES)
    counts += _CHANGE_PRIOR * every_style
    counts[style_number(None)] = every_style
    return np.log(counts / counts.sum(-1, keepdims=True))


def _count_rounds(tunes: Sequence[Tune], vocabulary: Vocabulary) -> np.ndarray:
    """[style, section]: the share of sections that come round, among those that are long enough to."""
    counts = np.zeros((len(KNOWN_STYLES), len(SECTIONS), 2))  # the last axis is whether it comes round
    for tune in (tune for tune in tunes if tune.form):
        bar = leading.steps_in_bar(tune.meter)
        for name, chords in sections_of(tune, vocabulary):
            if len(chords) >= PIECE_BARS * bar:
                is_round = leading.comes_round(vocabulary.families[chords], bar)
                counts[style_number(tune.style), SECTIONS.index(name), int(is_round)] += weight_of(tune)
    counts[style_number(None)] = counts.sum(0)
    counts += _ROUND_PRIOR * counts.sum(1, keepdims=True) + 1  # a section that a style seldom names
    return counts[..., 1] / counts.sum(-1)


def train_harmony(job: Job) -> tuple[ChordModel, None]:
    splits = {
        split: [
            tune
            for config in (TUNES, CHARTS)
            for tune in read_tunes(job.corpus, split, config)
            if tune.chords
        ]
        for split in ("train", "validation")
    }
    if not any(tune.notes for tune in splits["train"]):
        raise SlmgError(f"{job.corpus}: has no tunes with chords")
    vocabulary = _vocabulary(splits["train"])
    weights = {
        "changes": _count_changes(splits["train"], vocabulary),
        "rounds": _count_rounds(splits["train"], vocabulary),
    }
    for name, make_task in (("leader", leader_task), ("follower", follower_task)):
        task = make_task(splits, vocabulary, job)
        fit(task, job.schedule, job.work / name)
        weights |= cast(Network, task.model).arrays()
    return ChordModel(vocabulary, weights), None
