"""Tables on the mood that is heard in a song: in its words by a large judge, and in its notes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy.stats import pearsonr

from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.features import heard_features
from slmg_hf.research.evaluation import prompts
from slmg_hf.research.evaluation.bench import Bench, NothingToMeasureError, together
from slmg_hf.research.valence.model import SlmgForValenceClassification
from slmg_hf.song import SENTIMENTS, Song
from slmg_hf.tables import Cell, Estimate, Table, share
from slmg_hf.text.lexicon import UNKNOWN_ID

if TYPE_CHECKING:
    from slmg_hf.songwriting.pipeline import SongPipeline

_SAME_SETTING = {"style": "pop", "tempo": 108, "voice": "alto", "tell_generator": True}


def mood(bench: Bench) -> Table:
    """The songs of the table guidance, as facebook/bart-large-mnli hears them: happy or sad."""
    if not bench.judges.has_outsiders:
        raise NothingToMeasureError("it needs its judge, which --no-judges leaves out")
    tables: dict[str, Table] = {}
    for name, written in bench.written(prompts.phrases(bench.limit)).items():
        row: dict[str, Cell] = {}
        for asked in SENTIMENTS[::-1]:
            if texts := [song.lyrics for prompt, song in written.items() if prompt.sentiment == asked]:
                row[asked] = share([SENTIMENTS[each] == asked for each in bench.judges.heard_as_happy(texts)])
        tables[name] = {"Heard as asked, %": row}
    return together(tables)


@torch.no_grad()
def _odds_from_notes(classifier: SlmgForSentimentClassification, song: Song) -> float:
    """The mean log-odds of "positive" over a song's passages, with their words hidden."""
    notes = torch.from_numpy(heard_features(song, classifier.lexicon)["note_ids"]).to(classifier.device)
    length = min(len(notes), classifier.config.window)
    passages = notes.unfold(0, length, length).transpose(1, 2)  # [passage, note, part of a note]
    logits = classifier(torch.full_like(passages[..., 0], UNKNOWN_ID), note_ids=passages).logits
    return float((logits[:, 1] - logits[:, 0]).mean())


def _correlation(verdicts: Sequence[float], truths: Sequence[float]) -> Cell:
    if len(verdicts) < 4 or np.ptp(truths) == 0:
        return ""
    found = pearsonr(verdicts, truths)
    return Estimate(float(found.statistic), *map(float, found.confidence_interval()))


def _told_apart(
    judge: SlmgForValenceClassification, write: "SongPipeline", lines: Sequence[str], **options: float
) -> Cell:
    """How often the judge hears a lyric's positive setting as the more positive of its two."""
    positive, negative = (
        judge.positive_probability(
            [
                write.melody(
                    text, sentiment=asked, key=("C", "Am")[seed % 2], seed=seed, **_SAME_SETTING, **options
                )
                for seed, text in enumerate(lines)
            ]
        )
        for asked in SENTIMENTS[::-1]
    )
    return share([one > other for one, other in zip(positive, negative, strict=True) if one != other])


def ear(bench: Bench) -> Table:
    """What the classifier hears in held-out tunes without their words, and what its say on the notes does.

    The same words are set twice, in the same key, style and tempo and over the same chords, once for each
    sentiment. The EMOPIA classifier, which guides nothing, says which is the more positive. 50% is chance.
    """
    judge, tables = bench.valence_judge, {}
    phrases = prompts.listed("phrases", bench.limit)
    lyrics = ["\n".join((phrases * 2)[at : at + 4]) for at in range(len(phrases))]
    ratings = {at: tune.valence for at, tune in enumerate(bench.tunes) if tune.valence is not None}
    are_major = [float(tune.key.endswith("major")) for tune in bench.tunes]
    for name, model in bench.models.items():
        odds = [_odds_from_notes(model.write.bundle.classifier, tune.song) for tune in bench.tunes]
        figures = {
            "Correlation with listeners' ratings of valence": _correlation(
                [odds[at] for at in ratings], list(ratings.values())
            ),
            "Correlation with a major key": _correlation(odds, are_major),
            "Told apart with its say, %": _told_apart(judge, model.write, lyrics),
            "Told apart without, %": _told_apart(judge, model.write, lyrics, strength=0),
        }
        tables[name] = {row: {"Figure": cell} for row, cell in figures.items()}
    return together(tables)
