"""Train the sentiment classifier on the annotator's probabilities, and on texts that people labelled."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.corpus.emotions import Labelled, polar, read_goemotions
from slmg_hf.decoding.lexicon import UNKNOWN_ID
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.configuration import SlmgClassifierConfig
from slmg_hf.models.features import Features, lyric_features, pad
from slmg_hf.models.processing import SlmgProcessor
from slmg_hf.models.tokenization import SlmgNoteTokenizer, SlmgSyllableTokenizer
from slmg_hf.text import read_word
from slmg_hf.training.examples import common_words
from slmg_hf.training.loop import Batch, Progress, Schedule, Task, fit
from slmg_hf.training.sampling import batches_by_length
from slmg_hf.training.skipgram import start_from_skipgram

_LONGEST = 32  # syllables
_HIDDEN_SYLLABLES = 0.05  # so that it copes with unknown words
_PEOPLE_ERR = 0.03


def _row(features: Features, positive: float) -> Features:
    features.setdefault("note_ids", np.zeros((len(features["input_ids"]), 3), np.int64))
    row = {
        name: features[name][:_LONGEST] for name in ("input_ids", "word_ids", "attention_mask", "note_ids")
    }
    return row | {"labels": np.array([positive], np.float32)}


def _segment_rows(segments: Sequence[Mapping[str, Any]], processor: SlmgProcessor) -> list[Features]:
    different = {each["lyrics"]: each for each in segments}.values()
    return [
        _row(processor.encode_song(song_of(each), has_bars=False), each["positive"]) for each in different
    ]


def _comment_rows(comments: Sequence[Labelled], processor: SlmgProcessor) -> list[Features]:
    lexicon = processor.tokenizer.lexicon
    spelt = (
        [each for word in comment.text.split() for each in lexicon.spell(read_word(word[:30]))]
        for comment in comments
    )
    return [
        _row(lyric_features([syllables]), abs(comment.positive - _PEOPLE_ERR))
        for comment, syllables in zip(comments, spelt, strict=True)
        if 0 < len(syllables) <= _LONGEST
    ]


def _collate(rows: Sequence[Features]) -> Batch:
    batch = {name: torch.from_numpy(values) for name, values in pad(rows).items()}
    return batch | {"labels": batch["labels"][:, 0]}


def train_classifier(
    corpus: Path, data: Path, schedule: Schedule, folder: Path, sizes: Mapping[str, Any]
) -> tuple[SlmgForSentimentClassification, Progress]:
    segments = read_rows(corpus, "segments-20", "train")
    comments = polar(read_goemotions(data / "goemotions", "train"))
    songs = [row["lyrics"] for row in read_rows(corpus, "songs", "train")]
    lexicon = common_words((text.split() for text in [*songs, *(each.text for each in comments)]), at_least=3)
    processor = SlmgProcessor(SlmgSyllableTokenizer(lexicon=lexicon), SlmgNoteTokenizer())
    rows = _segment_rows(segments, processor) + _comment_rows(comments, processor)
    held_out = _segment_rows(read_rows(corpus, "segments-20", "validation"), processor)
    with torch.random.fork_rng():
        torch.manual_seed(schedule.seed)
        config = SlmgClassifierConfig(vocab_size=len(lexicon.tokens), word_count=len(lexicon.words), **sizes)
        model = SlmgForSentimentClassification(config)
    model.processor = processor
    start_from_skipgram(
        model.reader.words, [row["word_ids"][row["word_ids"] > 0].tolist() for row in rows], schedule.seed
    )
    indices_at = batches_by_length(
        [len(row["input_ids"]) for row in rows], schedule.batch_size, schedule.seed
    )

    def batch_at(step: int) -> Batch:
        batch, rng = (
            _collate([rows[index] for index in indices_at(step)]),
            np.random.default_rng([schedule.seed, step]),
        )
        hidden = torch.from_numpy(rng.random(batch["input_ids"].shape) < _HIDDEN_SYLLABLES)
        batch["input_ids"][hidden], batch["word_ids"][hidden] = UNKNOWN_ID, 0
        batch["note_ids"] *= torch.from_numpy(rng.random(len(hidden)) < 0.5)[
            :, None, None
        ]  # it must judge bare text too
        return batch

    validation = [_collate(held_out[start : start + 256]) for start in range(0, len(held_out), 256)]
    return model, fit(Task(model, batch_at, validation, lambda batch: len(batch["labels"])), schedule, folder)
