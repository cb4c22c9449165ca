"""Train a generator's melody decoder further on the tunes, with its lyric encoder left as it is.

The encoder reads each row once, so this takes a small part of the time that a whole generator does.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from slmg_hf.composing.cues import SYLLABLE_CUES
from slmg_hf.composing.plan import SAME_TUNE
from slmg_hf.copy_filter import CopyFilter
from slmg_hf.corpus.parquet import SPLITS
from slmg_hf.models.features import Features
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.models.networks import MelodyDecoder
from slmg_hf.runtime.precision import has_fast_bfloat16
from slmg_hf.training.data import corpus_songs, corpus_tunes
from slmg_hf.training.examples import (
    CUE_TABLES,
    TrainingSong,
    as_batch,
    song_rows,
    with_cues_hidden,
    with_moods,
)
from slmg_hf.training.loop import Batch, Progress, Task, fit
from slmg_hf.training.recipe import Job
from slmg_hf.training.sampling import batches_by_length, in_order

_YU_EVERY = 12  # every twelfth song of Yu's corpus is mixed in, or the decoder would forget free rhythm
_ROW = 64  # syllables: only a stanza or two, so that the decoder learns to rely on the cues
# What a note is worth, where a new one that is sung in bars is worth 1
_REPEATED = 0.1  # one that repeats an earlier phrase
_WORDLESS = 0.25  # one without words or bars, which says nothing of stress or melisma
_ROWS = 12_000  # in an epoch
_NO_MOOD, _UNREAD = 0.3, 0.7  # shares of the rows: with no hint of their mood, and with no lyric states
_STRESS_GUIDANCE, _STYLE_GUIDANCE, _ENDING_GUIDANCE = 1.6, 1.3, 3.0  # factors for `_move_apart`
_AT_ONCE = 32  # rows


def _rows(songs: Sequence[TrainingSong], model: SlmgForSongGeneration) -> list[Features]:
    return [row for each in songs for row in song_rows(each, model.bundle.processor, _ROW)]


def _worth(row: Features) -> float:
    is_repeat = row["syllable_cues"][:, SYLLABLE_CUES.places["likeness"]] == SAME_TUNE
    is_sung_in_bars = row["stress_ids"].any() and row["place_ids"].any()
    return float(np.where(is_repeat, _REPEATED, 1).mean()) * (1 if is_sung_in_bars else _WORDLESS)


def _repeats(rows: Sequence[Features], rng: np.random.Generator) -> np.ndarray:
    """How often each row comes in an epoch: by what it teaches, and more often in a style with few songs."""
    worths = np.array(list(map(_worth, rows)))
    styles = np.array([row["syllable_cues"][0, SYLLABLE_CUES.places["style"]] for row in rows])
    of_style = np.bincount(styles, worths)
    shares = worths / np.sqrt(np.maximum(of_style, of_style.mean() / 4))[styles]
    return (shares / shares.sum() * _ROWS + rng.random(len(rows))).astype(int)


def _with_lyric_states(
    rows: Sequence[Features], model: SlmgForSongGeneration, rng: np.random.Generator
) -> list[Features]:
    """The rows, each with what the encoder makes of its words."""
    hinted = [
        row
        | {
            "mood_hints": row["mood_hints"] * (rng.random() > _NO_MOOD),
            "source_hints": 0 * row["source_hints"],
        }
        for row in rows
    ]
    for some in in_order(sorted(hinted, key=lambda row: len(row["labels"])), _AT_ONCE):
        with torch.no_grad(), torch.autocast(model.device.type, torch.bfloat16, has_fast_bfloat16()):
            states = model.read(**{name: ids.to(model.device) for name, ids in as_batch(some).items()})
        for row, own in zip(some, states[:, 1:].half().cpu().numpy(), strict=True):
            row["lyric_states"] = own[: len(row["labels"])]
    return hinted


def _epoch(
    rows: Sequence[Features], model: SlmgForSongGeneration, rng: np.random.Generator
) -> list[Features]:
    repeats = _repeats(rows, rng)
    read = _with_lyric_states(list(compress(rows, repeats)), model, rng)
    return [row for row, count in zip(read, repeats[repeats > 0], strict=True) for _ in range(count)]


def _with_parts_hidden(batch: Batch, rng: np.random.Generator) -> Batch:
    """Most rows lose their words, by which the decoder would recognise each song and learn it by heart."""
    states = batch["lyric_states"]
    batch["lyric_states"] = states * torch.from_numpy(rng.random((len(states), 1, 1)) > _UNREAD)
    return with_cues_hidden(batch, rng)


def _ready_to_learn(model: SlmgForSongGeneration) -> None:
    """An older checkpoint's melisma head is all zeros, from which no gradient would move it."""
    model.encoder.requires_grad_(False)
    if not model.config.reads_cues:
        for weight in model.decoder.melisma.parameters():
            weight.data.normal_(0, model.config.initializer_range * (weight.ndim > 1))
        model.config.reads_cues = True


@torch.no_grad()
def _move_apart(vectors: Tensor, factor: float) -> None:
    vectors += (factor - 1) * (vectors - vectors.mean(0))


def _add_guidance(decoder: MelodyDecoder) -> None:
    """Move the vectors of the stresses, styles and endings away from their means, to heighten their effect.

    As trained, the decoder heeds them too little. Unlike guidance in the search, this costs no time.
    """
    _move_apart(decoder.stresses.weight[1:], _STRESS_GUIDANCE)
    for name, factor in (("stresses_ahead", _STRESS_GUIDANCE), ("ending", _ENDING_GUIDANCE)):
        for rows in SYLLABLE_CUES.rows(name):
            _move_apart(decoder.cues.weight[rows], factor)
    embeddings = decoder.cues, decoder.landing_cues, decoder.melisma.cues
    for embedding, table in zip(embeddings, CUE_TABLES.values(), strict=True):
        [rows] = table.rows("style")
        _move_apart(embedding.weight[rows], _STYLE_GUIDANCE)


def train_on_tunes(job: Job) -> tuple[SlmgForSongGeneration, Progress]:
    model = SlmgForSongGeneration.from_pretrained(job.settings["base"], dropout=job.settings["dropout"])
    schedule, rng = job.schedule, np.random.default_rng(job.schedule.seed)
    _ready_to_learn(model)
    tunes, held_out, test = (corpus_tunes(job.corpus, split) for split in SPLITS)
    songs = corpus_songs(job.corpus, "train")
    free = [each for each in songs if each.has_melody][::_YU_EVERY]
    rows = _rows([*with_moods(tunes, model.bundle.classifier), *free], model)
    rows = _epoch(rows, model, rng)
    indices_at = batches_by_length([len(row["labels"]) for row in rows], schedule.batch_size, schedule.seed)

    def batch_at(step: int) -> Batch:
        batch = as_batch([rows[index] for index in indices_at(step)])
        return _with_parts_hidden(batch, np.random.default_rng([schedule.seed, step]))

    checks = _with_lyric_states(
        [row for row in _rows(held_out, model) if rng.random() < _worth(row)], model, rng
    )
    validation = list(map(as_batch, in_order(checks, _AT_ONCE)))
    with sdpa_kernel(SDPBackend.MATH):  # on a CPU, the fused kernel's backward pass takes half of a step
        progress = fit(Task(model, batch_at, validation), schedule, job.work)
    if isinstance(model.decoder, MelodyDecoder):
        _add_guidance(model.decoder)
    copy_filter = CopyFilter().covering(
        [each.song for each in (*songs, *tunes, *held_out, *test)], published=True
    )
    model.bundle = replace(model.bundle, copy_filter=copy_filter, classifier=model.bundle.classifier.half())
    return model, progress
