"""Train a sentiment classifier on the annotator's labels."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from slmg_hf.checks import check_number
from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.corpus.emotions import Labelled, polar, read_goemotions
from slmg_hf.corpus.tunes import Tune, has_tunes, read_tunes
from slmg_hf.errors import SlmgError
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.configuration import SlmgClassifierConfig
from slmg_hf.models.features import Features, heard_features, lyric_features
from slmg_hf.models.processing import SlmgProcessor
from slmg_hf.models.tokenization import SlmgNoteTokenizer, SlmgSyllableTokenizer
from slmg_hf.music.key import Key
from slmg_hf.song import Song
from slmg_hf.text import read_word
from slmg_hf.text.lexicon import UNKNOWN_ID, Syllable
from slmg_hf.training.examples import as_batch, common_words
from slmg_hf.training.loop import Batch, Progress, Task, fit
from slmg_hf.training.recipe import Job
from slmg_hf.training.sampling import batches_by_length, in_order
from slmg_hf.training.schedule import Schedule
from slmg_hf.training.skipgram import start_from_skipgram

Segment = Mapping[str, Any]  # a row of the corpus

_LONGEST = 32  # syllables of a comment
_HIDDEN_SYLLABLES = 0.05  # so that it copes with unknown words
_HIDDEN_TUNES = 0.5  # share of rows, since it must judge bare text too
_PEOPLE_ERR = 0.03  # how far a comment's label is moved from 0 or 1
_LONGEST_WORD = 30  # letters
_MODE_ODDS = 0.7  # what a major key adds to the log-odds of "positive", and a minor key takes away
_VALENCE_ODDS = 2.0  # the same for the listeners' highest and lowest rating
_PASSAGES, _RATED_PASSAGES = 6, 30  # taken from each tune, and from one that listeners rated


def _row(features: Features, positive: float, tune_odds: float = 0.0) -> Features:
    """A row has two labels: for its words alone, and for its words and tune, which adds `tune_odds`."""
    features.setdefault("note_ids", np.zeros((len(features["input_ids"]), 3), np.int64))
    row = {name: features[name] for name in ("input_ids", "word_ids", "attention_mask", "note_ids")}
    favoured = positive * math.exp(tune_odds)
    return row | {"labels": np.array([positive, favoured / (favoured + 1 - positive)], np.float32)}


def _mode_odds(song: Song) -> float:
    return _MODE_ODDS * (1 if Key.parse(song.key).mode == "major" else -1)


def _different(segments: Iterable[Segment]) -> list[Segment]:
    return list({each["lyrics"]: each for each in segments}.values())


def _segment_rows(
    segments: Sequence[Segment], processor: SlmgProcessor, hears_mode: bool = False
) -> list[Features]:
    songs = zip(segments, map(song_of, segments), strict=True)
    return [
        _row(
            heard_features(song, processor.tokenizer.lexicon), each["positive"], hears_mode * _mode_odds(song)
        )
        for each, song in songs
    ]


def _tune_rows(tunes: Iterable[Tune], processor: SlmgProcessor, length: int) -> list[Features]:
    """Passages without their words. Their label is the listeners' rating of the song, or else its mode's."""
    rows = []
    for tune in tunes:
        odds = _mode_odds(tune.song) if tune.valence is None else _VALENCE_ODDS * tune.valence
        notes = heard_features(tune.song, processor.tokenizer.lexicon)["note_ids"]
        starts = np.linspace(
            0, max(0, len(notes) - length), _PASSAGES if tune.valence is None else _RATED_PASSAGES
        )
        for passage in (notes[start : start + length] for start in starts.astype(int)):
            no_words = lyric_features([[Syllable(UNKNOWN_ID)] * len(passage)])
            rows.append(_row(no_words | {"note_ids": passage}, 0.5, odds))
    return rows


def _comment_rows(comments: Sequence[Labelled], processor: SlmgProcessor) -> list[Features]:
    lexicon = processor.tokenizer.lexicon
    spelt = (
        [each for word in comment.text.split() for each in lexicon.spell(read_word(word[:_LONGEST_WORD]))]
        for comment in comments
    )
    return [
        _row(lyric_features([syllables]), abs(comment.positive - _PEOPLE_ERR))
        for comment, syllables in zip(comments, spelt, strict=True)
        if 0 < len(syllables) <= _LONGEST
    ]


def _collate(rows: Sequence[Features], is_heard: np.ndarray | bool = True) -> Batch:
    """Only the rows that are heard keep their notes."""
    batch, heard = as_batch(rows), torch.as_tensor(is_heard).expand(len(rows))
    labels = torch.where(heard, batch["labels"][:, 1], batch["labels"][:, 0])
    return batch | {"labels": labels, "note_ids": batch["note_ids"] * heard[:, None, None]}


def _batches(rows: Sequence[Features]) -> list[Batch]:
    return list(map(_collate, in_order(rows, 256)))


def _processor(corpus: Path, more_texts: Iterable[str] = ()) -> SlmgProcessor:
    songs = [row["lyrics"] for row in read_rows(corpus, "songs", "train")]
    lexicon = common_words((text.split() for text in [*songs, *more_texts]), at_least=3)
    return SlmgProcessor(SlmgSyllableTokenizer(lexicon=lexicon), SlmgNoteTokenizer())


def _new_model(processor: SlmgProcessor, sizes: Mapping[str, Any]) -> SlmgForSentimentClassification:
    lexicon = processor.tokenizer.lexicon
    sizes = {**sizes, "vocab_size": len(lexicon.tokens), "word_count": len(lexicon.words)}
    model = SlmgForSentimentClassification(SlmgClassifierConfig(**sizes))
    model.processor = processor
    return model


def _task(
    model: SlmgForSentimentClassification,
    rows: Sequence[Features],
    held_out: Sequence[Features],
    schedule: Schedule,
) -> Task:
    indices_at = batches_by_length(
        [len(row["input_ids"]) for row in rows], schedule.batch_size, schedule.seed
    )

    def batch_at(step: int) -> Batch:
        rng, indices = np.random.default_rng([schedule.seed, step]), indices_at(step)
        batch = _collate([rows[index] for index in indices], rng.random(len(indices)) > _HIDDEN_TUNES)
        size, length = batch["input_ids"].shape
        hidden = torch.from_numpy(rng.random((size, length)) < _HIDDEN_SYLLABLES)
        batch["input_ids"][hidden], batch["word_ids"][hidden] = UNKNOWN_ID, 0
        if not model.is_causal:  # it must judge openings too, so about half the rows are cut short
            last_kept = rng.integers(2 * length, size=(size, 1))
            batch["attention_mask"] *= torch.from_numpy(np.arange(length) <= last_kept)
        return batch

    return Task(model, batch_at, _batches(held_out), lambda batch: len(batch["labels"]))


def train_classifier(job: Job) -> tuple[SlmgForSentimentClassification, Progress]:
    """On every segment's probability, on GoEmotions, and on the tunes' ratings and modes."""
    comments = polar(read_goemotions(job.data / "goemotions", "train"))
    processor = _processor(job.corpus, (each.text for each in comments))
    rows, held_out = (
        _segment_rows(_different(read_rows(job.corpus, "segments-20", split)), processor, hears_mode=True)
        for split in ("train", "validation")
    )
    rows += _comment_rows(comments, processor)
    if has_tunes(job.corpus):
        rows += _tune_rows(read_tunes(job.corpus, "train"), processor, job.settings["window"])
    model = _new_model(processor, job.settings)
    if words := model.reader.words:
        start_from_skipgram(
            [words], [row["word_ids"][row["word_ids"] > 0].tolist() for row in rows], job.schedule.seed
        )
    return model, fit(_task(model, rows, held_out, job.schedule), job.schedule, job.work)


def _oversampled(rows: Sequence[Features]) -> list[Features]:
    """With the rarer label's rows repeated, until it has as many as the other."""
    fewer, more = sorted(([row for row in rows if row["labels"][0] == label] for label in (0, 1)), key=len)
    return [*more, *islice(cycle(fewer), len(more))]


@torch.no_grad()
def _confusion(model: SlmgForSentimentClassification, rows: Sequence[Features]) -> list[int]:
    """True positives, false negatives, true negatives and false positives."""
    counts: Counter[tuple[float, int]] = Counter()  # by the label, and the model's answer
    for batch in _batches(rows):
        logits = model(**{name: ids.to(model.device) for name, ids in batch.items()}).logits
        counts.update(zip(batch["labels"].tolist(), logits.argmax(1).tolist(), strict=True))
    return [counts[1, 1], counts[1, 0], counts[0, 0], counts[0, 1]]


def _song_id(segment: Segment) -> str:
    """The word-level corpus has several versions of a song, in one group."""
    return segment.get("group", segment["song"])


def _surely_labelled(corpus: Path, size: int, split: str) -> list[Segment]:
    rows = read_rows(corpus, f"segments-{size}", split)
    return _different({**row, "positive": round(row["positive"])} for row in rows if row["sentiment"])


def _folds_of(segments: Sequence[Segment], folds: int) -> list[int]:
    """A fold for each segment. Songs are dealt out label by label, so every fold has its share of both."""
    labels = {_song_id(each): each["positive"] for each in segments}
    check_number("folds", folds, 2, len(labels))
    songs = sorted(labels, key=lambda song: (labels[song], song))
    fold_of_song = {song: at % folds for at, song in enumerate(songs)}
    return [fold_of_song[_song_id(each)] for each in segments]


def cross_validate(job: Job) -> tuple[SlmgForSentimentClassification, Progress]:
    """As the thesis trains: on sure labels alone. The folds divide the training songs, and a last model
    learns from all of them. Each model stops by the validation songs, so a fold has no say in its own.
    """
    sizes, processor = dict(job.settings), _processor(job.corpus)
    size, folds = sizes.pop("segment"), sizes.pop("folds")
    train, validation = (_surely_labelled(job.corpus, size, split) for split in ("train", "validation"))
    if len({each["positive"] for each in train}) < 2 or not validation:
        raise SlmgError(f"{job.corpus}: has too few surely labelled segments of {size} notes")
    fold_of_row = _folds_of(train, folds) if folds else []
    rows, held_out = _segment_rows(train, processor), _oversampled(_segment_rows(validation, processor))

    def trained_on(seen: Sequence[Features], fold: int) -> tuple[SlmgForSentimentClassification, Progress]:
        model = _new_model(processor, sizes | {"window": size})
        task = _task(model, _oversampled(seen), held_out, job.schedule)
        return model, fit(task, job.schedule, job.work / f"fold-{fold}")

    counts = []
    for fold in range(folds):
        seen = [row for row, its_fold in zip(rows, fold_of_row, strict=True) if its_fold != fold]
        unseen = [row for row, its_fold in zip(rows, fold_of_row, strict=True) if its_fold == fold]
        model, _ = trained_on(seen, fold)
        counts.append(_confusion(model, unseen))
    model, progress = trained_on(rows, folds)
    model.config.cross_validation = {"segment": size, "folds": counts} if folds else None
    return model, progress
