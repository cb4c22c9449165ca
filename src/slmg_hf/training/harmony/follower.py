"""Training the network that finds the chord on each beat of a given tune."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from slmg_hf.composing.harmony import following
from slmg_hf.composing.harmony.model import DILATIONS, REACH, follower_scores
from slmg_hf.composing.harmony.vocabulary import (
    Vocabulary,
)
from slmg_hf.corpus.tunes import Tune
from slmg_hf.training.harmony.examples import UNTOLD, chords_at, transcriber_of, weight_of
from slmg_hf.training.harmony.network import VALIDATION_BATCHES, Network, draw
from slmg_hf.training.loop import Batch, Task
from slmg_hf.training.recipe import Job

_CROP = 96  # beats in a row of the follower's batch


class _Follower(Network):
    def forward(self, beats: Tensor, labels: Tensor) -> SimpleNamespace:
        scores = follower_scores(dict(self.weights), beats, self.drop).flatten(0, 1)
        no_chord = scores.shape[-1]
        return SimpleNamespace(loss=cross_entropy(scores, labels.flatten(), ignore_index=no_chord))


class _Heard(NamedTuple):
    beats: np.ndarray  # [REACH + beat + REACH, feature]
    chords: np.ndarray  # [beat]
    weight: float


def _follower_songs(tunes: Sequence[Tune], vocabulary: Vocabulary) -> list[_Heard]:
    """Each song as it is, and as a bare tune with no style or sections. A short one is padded to a crop."""
    heard = []
    for tune in (tune for tune in tunes if tune.notes):
        times = following.beat_times(tune.song)
        missing = max(0, _CROP - len(times))
        chords = np.pad(chords_at(tune, times, vocabulary), (0, missing), constant_values=vocabulary.none)
        bare = replace(tune.song, style=None, sections=())
        for song, share in ((tune.song, 1 - 2 * UNTOLD), (bare, 2 * UNTOLD)):
            beats = np.pad(following.beat_features(song, times, transcriber_of(tune)), ((0, missing), (0, 0)))
            heard.append(_Heard(beats.astype(np.float16), chords, weight_of(tune) * share))
    return heard


def follower_task(splits: Mapping[str, list[Tune]], vocabulary: Vocabulary, job: Job) -> Task:
    train, held_out = (_follower_songs(splits[split], vocabulary) for split in ("train", "validation"))
    width = job.settings["follower_width"]

    def batch(songs: Sequence[_Heard], *seed: int) -> Batch:
        chosen = [
            songs[at]
            for at in draw(np.array([song.weight for song in songs]), job.schedule.batch_size, *seed)
        ]
        rng = np.random.default_rng([*seed, 1])
        # A crop that would run over an end is moved in, so that the ends are seen as often as the rest.
        starts = [
            np.clip(rng.integers(-_CROP // 2, len(song.chords) - _CROP // 2), 0, len(song.chords) - _CROP)
            for song in chosen
        ]
        crops = list(zip(chosen, starts, strict=True))
        return {
            "beats": torch.from_numpy(
                np.stack([song.beats[at : at + _CROP + 2 * REACH] for song, at in crops])
            ).float(),
            "labels": torch.from_numpy(np.stack([song.chords[at : at + _CROP] for song, at in crops])),
        }

    shapes = {
        "follower_input": (train[0].beats.shape[1], width),
        **{f"follower_layer_{layer}": (3, width, width) for layer in range(len(DILATIONS))},
        "follower_chords": (width, vocabulary.none),
    }
    return Task(
        _Follower(shapes, job.settings["dropout"]),
        lambda step: batch(train, job.schedule.seed, step),
        [batch(held_out, number) for number in range(VALIDATION_BATCHES)] if held_out else [],
        weigh=lambda rows: float((rows["labels"] != vocabulary.none).sum()),
    )
