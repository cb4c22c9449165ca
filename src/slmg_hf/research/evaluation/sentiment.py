"""Tables on the classifiers and the annotators."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from random import Random
from typing import Any

import numpy as np

from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.corpus.emotions import polar, read_edmonds, read_goemotions, read_poem_sentiment
from slmg_hf.corpus.labels import confident_label
from slmg_hf.corpus.segments import SEGMENT_SIZES
from slmg_hf.errors import SlmgError
from slmg_hf.research.evaluation.bench import Bench, NothingToMeasureError, together
from slmg_hf.research.evaluation.intervals import (
    Songs,
    divided,
    over_folds,
    percentage,
    percentiles,
    resampled,
    song_sums,
)
from slmg_hf.research.evaluation.segments import read_segments, sample
from slmg_hf.song import SENTIMENTS
from slmg_hf.tables import Cell, Estimate, Table

_ACCURACY, _BALANCED = "Accuracy, %", "Balanced accuracy, %"


def _balanced(counts: np.ndarray) -> np.ndarray:
    """Of [..., 4]: true positives, false negatives, true negatives and false positives."""
    return 50 * (
        divided(counts[..., 0], counts[..., :2].sum(-1)) + divided(counts[..., 2], counts[..., 2:].sum(-1))
    )


def _widened(balanced: Estimate, recalls: Sequence[Cell]) -> Cell:
    """Resampling gives too narrow an interval if a class is all right, all wrong, or all from one song."""
    known = [each for each in recalls if isinstance(each, Estimate)]
    if len(known) < len(recalls):
        return balanced.value
    if any(each.value in (0, 100) for each in known):
        return Estimate(*np.mean([astuple(each) for each in known], 0).tolist())
    return balanced


def scores(said: Sequence[float], truth: Sequence[float], songs: Songs | None = None) -> dict[str, Cell]:
    """Of probabilities of "positive", which is the class that precision, recall and F1 are for."""
    says, is_so = np.asarray(said) > 0.5, np.asarray(truth) > 0.5
    owners = np.arange(len(is_so)) if songs is None else np.asarray(songs)
    outcomes = np.column_stack([says & is_so, ~says & is_so, ~says & ~is_so, says & ~is_so])
    counts = resampled(song_sums(outcomes, owners))
    found, missed, _, mistaken = counts.T
    recalls = [percentage((says == is_so)[each], owners[each]) for each in (is_so, ~is_so)]
    balanced = percentiles(_balanced(counts))
    if isinstance(balanced, Estimate) and says.any() != says.all():
        balanced = _widened(balanced, recalls)
    return {
        _ACCURACY: percentage(says == is_so, owners),
        "Precision, %": percentage(is_so[says], owners[says]),
        "Recall, %": recalls[0],
        "F1, %": percentiles(divided(200 * found, 2 * found + missed + mistaken)),
        _BALANCED: balanced,
    }


def table_3_3(bench: Bench) -> Table:
    """The Edmonds Dance test songs that people labelled positive or negative."""
    train, test = (polar(read_edmonds(bench.data / "edmonds", split)) for split in ("train", "test"))
    if not (train and test):
        raise SlmgError(f"{bench.data / 'edmonds'}: has too few positive or negative songs")
    texts, truth = zip(*((each.text, each.positive) for each in test[: bench.limit]), strict=True)
    answers = {name: each.positive_probability(texts) for name, each in bench.annotators.items()}
    answers["Majority class"] = [float(np.mean([each.positive for each in train]))] * len(truth)
    return {name: {"Songs": len(truth)} | scores(said, truth) for name, said in answers.items()}


def _cross_validation(record: Mapping[str, Any]) -> dict[str, Cell]:
    folds = np.array(record["folds"], float)
    return {
        "Folds": len(folds),
        "k-fold accuracy, %": over_folds(100 * divided(folds[:, 0] + folds[:, 2], folds.sum(1))),
        "k-fold balanced accuracy, %": over_folds(_balanced(folds)),
    }


def table_5_1(bench: Bench) -> Table:
    """On the test songs' surely labelled segments, and in the cross-validation that training recorded."""
    table: Table = {}
    for size in SEGMENT_SIZES:
        segments = read_segments(bench.corpus, size, ["test"])
        rows = sample(segments.filter(segments["sentiment"].is_valid()), bench.limit).to_pylist()
        truth, songs = [row["sentiment"] == "positive" for row in rows], [row["group"] for row in rows]
        items, counts = list(map(song_of, rows)), {"Segments": len(rows), "Negative": truth.count(False)}
        for name, model in bench.classifiers.items():
            table[f"{name}, {size} notes"] = row = dict[str, Cell](counts)
            if rows:
                found = scores(model.positive_probability(items), truth, songs)
                row |= {each: found[each] for each in (_ACCURACY, _BALANCED)}
            if (record := model.config.cross_validation) and record["segment"] == size:
                row |= _cross_validation(record)
        if rows:
            found = scores([float(np.mean(truth))] * len(rows), truth, songs)
            table[f"Majority class, {size} notes"] = {
                **counts,
                **{each: found[each] for each in (_ACCURACY, _BALANCED)},
            }
    return table


def _of_both_labels(rows: Sequence[Mapping[str, Any]], limit: int | None) -> list[Mapping[str, Any]]:
    """With a limit, a fixed choice of half as many of each. Balanced accuracy does not depend on the mix."""
    mixed, most = Random(0).sample(rows, len(rows)), limit and limit // 2
    return [
        row for label in SENTIMENTS for row in [each for each in mixed if each["sentiment"] == label][:most]
    ]


def classifier(bench: Bench) -> Table:
    """Against the annotator, where that is over 95% sure, on the test songs. A row needs both labels."""
    tables: dict[str, Table] = {name: {} for name in bench.classifiers}
    for kind in ("segments-20", "segments-50", "segments-100", "songs"):
        rows = _of_both_labels(read_rows(bench.corpus, kind, "test"), bench.limit)
        if len({row["sentiment"] for row in rows}) < 2:
            continue
        truth, texts = ([row[column] for row in rows] for column in ("positive", "lyrics"))
        songs = [row.get("group", row["song"]) for row in rows]
        for name, model in bench.classifiers.items():
            whole, bare = (model.positive_probability(each) for each in (list(map(song_of, rows)), texts))
            tables[name][kind] = {
                "Labelled": len(rows),
                _BALANCED: scores(whole, truth, songs)[_BALANCED],
                "From the words alone, %": scores(bare, truth, songs)[_BALANCED],
            }
    if not any(tables.values()):
        raise NothingToMeasureError(f"{bench.corpus}: has no test songs of both sentiments")
    return together(tables)


def annotator(bench: Bench) -> Table:
    """Against people's labels, positive or negative."""
    sets = {
        "poem_sentiment": read_poem_sentiment(bench.data / "poem_sentiment"),
        "Edmonds Dance, test songs": polar(read_edmonds(bench.data / "edmonds", "test")),
        "GoEmotions, test": polar(read_goemotions(bench.data / "goemotions", "test")),
    }
    tables: dict[str, Table] = {name: {} for name in bench.annotators}
    for kind, examples in sets.items():
        truth = [each.positive for each in examples[: bench.limit]]
        for name, model in bench.annotators.items():
            said = model.positive_probability([each.text for each in examples[: bench.limit]])
            is_sure = np.array([confident_label(each) is not None for each in said])
            tables[name][kind] = {
                "Texts": len(truth),
                _BALANCED: scores(said, truth)[_BALANCED],
                "Over 95% sure, %": percentage(is_sure),
                "Right when so sure, %": percentage((np.round(said) == truth)[is_sure]),
            }
    return together(tables)
