"""Tune an annotator: our calibrated adapter, or the thesis's whole model."""

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.modeling_outputs import SequenceClassifierOutput

from slmg_hf.checkpoints.base_models import fetch_base
from slmg_hf.checkpoints.loading import loading
from slmg_hf.checkpoints.weights_only import WEIGHTS_ONLY
from slmg_hf.corpus.emotions import Labelled, polar, read_edmonds, read_goemotions
from slmg_hf.corpus.ratings import rated_lyrics
from slmg_hf.models.annotator import PASSAGE_WORDS, SlmgAnnotator, odds_of
from slmg_hf.training.adapters import with_adapter
from slmg_hf.training.loop import Batch, Progress, Task, fit
from slmg_hf.training.recipe import Job
from slmg_hf.training.sampling import batches_by_length, in_order
from slmg_hf.training.schedule import Schedule

_OPENING_SHARE = 7 / 15  # of the steps, in which it learns from GoEmotions alone
_COMMENTS_KEPT = 0.25  # comments for each lyric after that, so that it does not forget them

logger = logging.getLogger(__name__)


class _Scorer(nn.Module):
    """Gives the backbone a loss on soft labels."""

    def __init__(self, annotator: SlmgAnnotator) -> None:
        super().__init__()
        self.model, self.tokenizer = annotator.model, annotator.tokenizer

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def forward(self, labels: Tensor, **inputs: Tensor) -> SequenceClassifierOutput:
        odds = odds_of(self.model(**inputs).logits)
        return SequenceClassifierOutput(loss=binary_cross_entropy_with_logits(odds, labels))


def _windows(songs: list[Labelled]) -> list[Labelled]:
    """Each song in overlapping parts that share its label, with the negative songs' twice over."""
    windows = []
    for song in songs:
        words = song.text.split()
        stride = PASSAGE_WORDS // (2 if song.positive else 4)
        for start in range(0, max(1, len(words) - PASSAGE_WORDS // 2), stride):
            windows.append(Labelled(" ".join(words[start : start + PASSAGE_WORDS]), song.positive))
    return windows


def _task(annotator: SlmgAnnotator, train: list[Labelled], dev: list[Labelled], schedule: Schedule) -> Task:
    def collate(examples: Sequence[Labelled]) -> Batch:
        labels = torch.tensor([example.positive for example in examples])
        return {**annotator.encode([example.text for example in examples]), "labels": labels}

    indices_at = batches_by_length([len(each.text) for each in train], schedule.batch_size, schedule.seed)
    dev = sorted(dev, key=lambda example: len(example.text))
    return Task(
        _Scorer(annotator),
        lambda step: collate([train[index] for index in indices_at(step)]),
        list(map(collate, in_order(dev, 16))),
        weigh=lambda batch: len(batch["labels"]),
    )


def _calibrate(annotator: SlmgAnnotator, held_out: list[Labelled]) -> None:
    """Platt scaling on the clear labels, with both sentiments equally likely, folded into the last layer."""
    clear = [example for example in held_out if example.positive in (0, 1)]
    odds = annotator.log_odds([example.text for example in clear])
    labels = torch.tensor([example.positive for example in clear])
    weights = 0.5 / torch.where(labels == 1, labels.mean(), 1 - labels.mean())
    line = torch.tensor([1.0, 0.0], requires_grad=True)  # its slope and intercept
    optimizer = torch.optim.LBFGS([line], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = binary_cross_entropy_with_logits(line[0] * odds + line[1], labels, weights)
        value.backward()
        return value

    optimizer.step(loss)
    scale, shift = line.tolist()
    layers = [layer for layer in annotator.model.modules() if isinstance(layer, nn.Linear)]
    *_, head = (layer for layer in layers if layer.out_features == 2 and layer.weight.requires_grad)
    head.weight.data *= scale
    head.bias.data *= scale
    head.bias.data[1] += shift


def _untrained(backbone: str, **options: Any) -> SlmgAnnotator:
    with loading(backbone) as name:
        found = fetch_base(name)
        encoder = AutoModelForSequenceClassification.from_pretrained(
            found, dtype=torch.float32, **WEIGHTS_ONLY, **options
        )
        return SlmgAnnotator(encoder, AutoTokenizer.from_pretrained(found, trust_remote_code=False))


def train_whole_annotator(job: Job) -> tuple[nn.Module, Progress]:
    """Tune all of the backbone on each stage in turn.

    GoEmotions ends on its best epoch. Edmonds Dance ends on its last, as in the thesis, since its held-out
    loss only rises. The progress is the last stage's.
    """
    data, schedule, epochs = job.data, job.schedule, job.settings["epochs"]
    readers = {
        "goemotions": lambda split: read_goemotions(data / "goemotions", split),
        "edmonds": lambda split: _windows(polar(read_edmonds(data / "edmonds", split))),
    }
    annotator = _untrained(job.settings["backbone"], num_labels=1)
    for number, stage in enumerate(job.settings["stages"].split(",")):
        train, dev = readers[stage]("train"), readers[stage]("dev")
        epoch = math.ceil(len(train) / schedule.batch_size)
        own = replace(schedule, steps=min(schedule.steps, epochs * epoch), validate_every=epoch)
        own = replace(own, keep="last") if stage == "edmonds" else own
        progress = fit(_task(annotator, train, dev, own), own, job.work / f"{number}-{stage}")
    return _Scorer(annotator), progress


def train_annotator(job: Job) -> tuple[Any, Progress]:
    """On GoEmotions, and then on the rated lyrics and Edmonds Dance. Returns the PEFT model.

    Its head has two outputs, because PEFT and Transformers assume two when they load an adapter.
    """
    data, schedule = job.data, job.schedule
    rated, held_out = rated_lyrics(job.corpus)
    comments = polar(read_goemotions(data / "goemotions", "train"))
    songs, held_out_songs = (polar(read_edmonds(data / "edmonds", split)) for split in ("train", "dev"))
    logger.info("Learning from %d rated lyrics, with %d held out", len(rated), len(held_out))
    annotator = _untrained(job.settings["backbone"], num_labels=2, attention_probs_dropout_prob=0.0)
    model = annotator.model = with_adapter(annotator.model, "SEQ_CLS", **job.settings)

    def in_parts(examples: list[Labelled]) -> list[Labelled]:
        return [Labelled(part, each.positive) for each in examples for part in annotator.parts(each.text)]

    lyrics, held_out = in_parts(rated + songs), held_out + held_out_songs
    kept = random.Random(schedule.seed).sample(
        comments, min(len(comments), int(_COMMENTS_KEPT * len(lyrics)))
    )
    opening = _task(annotator, comments, [], schedule)
    main = _task(annotator, lyrics + kept, in_parts(held_out), schedule)
    turn = round(_OPENING_SHARE * schedule.steps)

    def batch_at(step: int) -> Batch:
        return opening.batch_at(step) if step < turn else main.batch_at(step - turn)

    progress = fit(replace(main, batch_at=batch_at), schedule, job.work)
    _calibrate(annotator, held_out)
    return model, progress
