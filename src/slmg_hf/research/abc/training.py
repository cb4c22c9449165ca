"""Train the model that writes ABC."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from slmg_hf.research.abc.model import SPECIAL_WORDS, SlmgAbcConfig, SlmgForAbcGeneration
from slmg_hf.research.abc.stanzas import Stanza, songs_by_split, stanzas_of
from slmg_hf.research.abc.text import MAJOR_ID, MINOR_ID, MODE_AT
from slmg_hf.training.examples import TrainingSong, as_batch
from slmg_hf.training.loop import Batch, Progress, Task, fit
from slmg_hf.training.recipe import Job
from slmg_hf.training.sampling import batches_by_length, in_order
from slmg_hf.training.schedule import Schedule

_NOTATED_SIZES = (4, 3, 8)  # lines. Songs with true bars are few, so each is cut in three ways
_FEWEST_SONGS = 3  # that must have a word, for it to be in the vocabulary


def _is_worth_learning(each: TrainingSong) -> bool:
    """A song that has lost syllables is kept only if it is in a minor key, since those are scarce."""
    return each.source != "damaged songs" or each.song.key.endswith("minor")


def _vocabulary(stanzas: Sequence[Stanza]) -> list[str]:
    uses = {(each.words.source, each.song, word) for each in stanzas for word in each.words.plain}
    counts = Counter(word for _, _, word in uses)
    return [*SPECIAL_WORDS, *sorted(word for word, count in counts.items() if count >= _FEWEST_SONGS)]


def _task(
    model: SlmgForAbcGeneration,
    train: Sequence[Stanza],
    held_out: Sequence[Stanza],
    schedule: Schedule,
    mode_from: str,
) -> Task:
    rows = [model.encode(each.words, each.tune) for each in train]
    sampler = batches_by_length([len(each.tune) for each in train], schedule.batch_size, schedule.seed)
    moods = np.array([each.positive for each in train])

    def batch_at(step: int) -> Batch:
        indices = sampler(step)
        batch = as_batch([rows[index] for index in indices])
        if mode_from == "mood":  # only the label changes: the notes are still learnt in their true mode
            is_positive = np.random.default_rng([schedule.seed, step]).random(len(indices)) < moods[indices]
            modes = np.select([np.isnan(moods[indices]), is_positive], [-100, MAJOR_ID], MINOR_ID)
            batch["labels"][:, MODE_AT - 1] = torch.from_numpy(modes)  # a label is the next character
        return batch

    checks = [model.encode(each.words, each.tune) for each in sorted(held_out, key=lambda s: len(s.tune))]
    return Task(model, batch_at, list(map(as_batch, in_order(checks, 128))))


def train_abc_writer(job: Job) -> tuple[SlmgForAbcGeneration, Progress]:
    sizes = dict(job.settings)
    mode_from = sizes.pop("mode_from")
    songs = songs_by_split(job.corpus, job.data, ("train", "validation"))
    train = [
        *stanzas_of([each for each in songs["train"] if not each.has_bars and _is_worth_learning(each)]),
        *stanzas_of([each for each in songs["train"] if each.has_bars], _NOTATED_SIZES),
    ]
    held_out, words = list(stanzas_of(songs.pop("validation"))), _vocabulary(train)
    songs.clear()
    sizes["word_count"] = len(words)
    model = SlmgForAbcGeneration(SlmgAbcConfig(**sizes), words)
    return model, fit(_task(model, train, held_out, job.schedule, mode_from), job.schedule, job.work)
