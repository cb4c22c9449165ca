"""Training the network that writes a section's progression, a step at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from slmg_hf.composing.harmony import leading
from slmg_hf.composing.harmony.model import leader_scores
from slmg_hf.composing.harmony.vocabulary import (
    Vocabulary,
    home_degree,
)
from slmg_hf.corpus.tunes import Tune
from slmg_hf.music.key import Key
from slmg_hf.training.harmony.examples import UNTOLD, sections_of, transcriber_of, weight_of
from slmg_hf.training.harmony.network import VALIDATION_BATCHES, Network, draw
from slmg_hf.training.loop import Batch, Task
from slmg_hf.training.recipe import Job

_BATCH_FACTOR = 16  # a row here is one step, so a batch has this many times the schedule's rows


class _Section(NamedTuple):
    settings: list[int]
    chords: np.ndarray
    first: np.ndarray
    used: np.ndarray
    weight: float


def _leader_rows(tunes: Sequence[Tune], vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    """A row for each step of each section, and another in which the style or the ending is withheld."""
    alike: dict[tuple[int, int], list[_Section]] = defaultdict(list)  # by steps, and steps in a bar
    rng = np.random.default_rng(0)
    for tune in (tune for tune in tunes if tune.form):
        mode, bar = Key.parse(tune.key).mode, leading.steps_in_bar(tune.meter)
        sections = list(sections_of(tune, vocabulary))
        for at, (name, chords) in enumerate(sections):
            at_home = vocabulary.degrees[chords[-bar:]] == home_degree(mode)
            part = leading.Part(
                name, len(chords) // bar, "home" if at_home.all() else None if at_home.any() else "open"
            )
            # A variant of a section that came before would teach that a chorus copies the song's first one.
            earlier = [each for other, each in sections[:at] if other != name or not name]
            first, used = leading.earlier_sections(vocabulary, earlier, len(chords))
            weight = weight_of(tune) / sum(other == name for other, _ in sections) ** 0.5
            is_round = leading.comes_round(vocabulary.families[chords], bar)
            vague = (part, None) if rng.random() < 0.5 else (part._replace(ending=None), tune.style)
            for (told, style), share in (((part, tune.style), 1 - UNTOLD), (vague, UNTOLD)):
                fixed = leading.section_facts(told, is_round, mode, tune.meter, style, transcriber_of(tune))
                alike[len(chords), bar].append(_Section(fixed, chords, first, used, weight * share))
    rows = []
    for (steps, bar), group in sorted(alike.items()):
        settings, chords, first, used, weights = map(np.array, zip(*group, strict=True))
        for step in range(steps):
            facts, echoes = leading.step_facts(vocabulary, settings, chords[:, :step], first, used, bar)
            rows.append((facts.astype(np.int16), np.packbits(echoes, -1), chords[:, step], weights))
    columns = map(np.concatenate, zip(*rows, strict=True))
    return dict(zip(("facts", "echoes", "labels", "weights"), columns, strict=True))


class _Leader(Network):
    def forward(self, facts: Tensor, echoes: Tensor, labels: Tensor) -> SimpleNamespace:
        return SimpleNamespace(
            loss=cross_entropy(leader_scores(dict(self.weights), facts, echoes, self.drop), labels)
        )


def leader_task(splits: Mapping[str, list[Tune]], vocabulary: Vocabulary, job: Job) -> Task:
    train, held_out = (_leader_rows(splits[split], vocabulary) for split in ("train", "validation"))
    size, width = job.schedule.batch_size * _BATCH_FACTOR, job.settings["leader_width"]

    def batch(rows: Mapping[str, np.ndarray], *seed: int) -> Batch:
        chosen = draw(rows["weights"], size, *seed)
        return {
            "facts": torch.from_numpy(rows["facts"][chosen]).long(),
            "echoes": torch.from_numpy(np.unpackbits(rows["echoes"][chosen], -1, vocabulary.none)).float(),
            "labels": torch.from_numpy(rows["labels"][chosen]),
        }

    shapes = {
        "leader_facts": (sum(leading.fact_sizes(vocabulary)), width),
        "leader_hidden": (width, width),
        "leader_echoes": (width, leading.ECHOES),
        "leader_chords": (width, vocabulary.none),
    }
    return Task(
        _Leader(shapes, job.settings["dropout"]),
        lambda step: batch(train, job.schedule.seed, step),
        [batch(held_out, number) for number in range(VALIDATION_BATCHES)] if held_out else [],
        weigh=lambda rows: len(rows["labels"]),
    )
