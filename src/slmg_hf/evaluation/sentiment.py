"""Tables on the two models that read sentiment."""

from statistics import fmean

from slmg_hf.corpus.dataset import read_rows, song_of
from slmg_hf.corpus.emotions import polar, read_edmonds, read_goemotions, read_poem_sentiment
from slmg_hf.corpus.labels import confident_label
from slmg_hf.evaluation.bench import Bench, Table
from slmg_hf.training.annotator import balanced_accuracy


def classifier(bench: Bench) -> Table:
    """Against the annotator, where that is over 95% sure, on the test songs. A row needs both labels."""
    model, table = bench.write.companions.classifier, {}
    for name in ("segments-20", "segments-50", "segments-100", "songs"):
        rows = [row for row in read_rows(bench.corpus, name, "test") if row["sentiment"]][: bench.limit]
        truth = [row["positive"] for row in rows]
        if len({row["sentiment"] for row in rows}) < 2:
            continue
        table[name] = {
            "Labelled": float(len(rows)),
            "Balanced accuracy, %": 100
            * balanced_accuracy(model.positive_probability([song_of(row) for row in rows]), truth),
            "From the words alone, %": 100
            * balanced_accuracy(model.positive_probability([row["lyrics"] for row in rows]), truth),
        }
    return table  # type: ignore[return-value]


def annotator(bench: Bench) -> Table:
    """Against people's labels, positive or negative."""
    sets = {
        "poem_sentiment": read_poem_sentiment(bench.data / "poem_sentiment"),
        "Edmonds Dance, test songs": polar(read_edmonds(bench.data / "edmonds", "test")),
        "GoEmotions, test": polar(read_goemotions(bench.data / "goemotions", "test")),
    }
    table: Table = {}
    for name, examples in sets.items():
        truth = [each.positive for each in examples[: bench.limit]]
        said = bench.annotator.positive_probability([each.text for each in examples[: bench.limit]])
        sure = [round(each) == true for each, true in zip(said, truth, strict=True) if confident_label(each)]
        table[name] = {
            "Texts": len(truth),
            "Balanced accuracy, %": 100 * balanced_accuracy(said, truth),
            "Over 95% sure, %": 100 * len(sure) / len(truth),
            "Right when so sure, %": 100 * fmean(sure) if sure else "",
        }
    return table
