"""The tables of `slmg evaluate`. This needs no torch: a table's module is imported when it is measured."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from slmg_hf.research.evaluation.bench import Bench
    from slmg_hf.tables import Table


class Entry(NamedTuple):
    module: str  # in this folder
    function: str  # its docstring is the table's caption
    needs: tuple[str, ...] = ()  # options of `slmg evaluate`, without their dashes
    scores_songs: bool = False  # whether it scores saved songs too, as --songs gives them

    def load(self) -> Callable[["Bench"], "Table"]:
        return getattr(import_module(f"{__package__}.{self.module}"), self.function)


TABLES = {
    "3.3": Entry("sentiment", "table_3_3", needs=("data",)),
    "3.4": Entry("valence", "table_3_4", needs=("valence", "corpus")),
    "3.5": Entry("corpus_tables", "table_3_5", needs=("corpus",)),
    "3.7": Entry("corpus_tables", "table_3_7", needs=("corpus",)),
    "5.1": Entry("sentiment", "table_5_1", needs=("corpus",)),
    "5.2": Entry("comparison", "table_5_2", needs=("corpus",), scores_songs=True),
    "5.3": Entry("comparison", "table_5_3", needs=("corpus",), scores_songs=True),
    "5.4": Entry("steering", "table_5_4", scores_songs=True),
    "field": Entry("comparison", "field", needs=("corpus",), scores_songs=True),
    "search": Entry("steering", "search", scores_songs=True),
    "guidance": Entry("steering", "guidance", scores_songs=True),
    "mood": Entry("mood", "mood", scores_songs=True),
    "ear": Entry("mood", "ear", needs=("corpus", "valence")),
    "briefs": Entry("briefs", "briefs"),
    "subjects": Entry("lyrics", "subjects"),
    "prediction": Entry("lyrics", "prediction", needs=("corpus",)),
    "distributions": Entry("melodies", "distributions", needs=("corpus",)),
    "whole-songs": Entry("melodies", "whole_songs", needs=("corpus", "data")),
    "realism": Entry("realism", "realism", needs=("corpus",)),
    "realism-features": Entry("realism", "realism_features", needs=("corpus",)),
    "harmonize": Entry("chords", "harmonize", needs=("corpus",)),
    "shared-runs": Entry("melodies", "shared_runs", needs=("corpus",)),
    "classifier": Entry("sentiment", "classifier", needs=("corpus",)),
    "annotator": Entry("sentiment", "annotator", needs=("data",)),
    "emopia": Entry("valence", "emopia", needs=("valence", "data")),
    "arranged": Entry("valence", "arranged", needs=("valence",)),
    "abc": Entry("abc_tunes", "abc", needs=("corpus", "data")),
}
