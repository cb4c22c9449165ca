"""What the tables are measured on. Nothing is loaded before a table asks for it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slmg_hf.checkpoints.loading import model_kind
from slmg_hf.checkpoints.names import COMPOSER, SONGWRITER, public_name
from slmg_hf.corpus.tunes import Tune, has_tunes, read_tunes
from slmg_hf.errors import SlmgError
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.research.evaluation import prompts
from slmg_hf.research.evaluation.folders import Folder
from slmg_hf.research.evaluation.histograms import Picture
from slmg_hf.research.evaluation.judges import Judges
from slmg_hf.research.evaluation.segments import sound_segments
from slmg_hf.research.evaluation.systems import Model
from slmg_hf.research.valence.model import SlmgForValenceClassification
from slmg_hf.song import Song
from slmg_hf.songwriting.loading import usable_device
from slmg_hf.tables import Table

if TYPE_CHECKING:
    from slmg_hf.models.annotator import SlmgAnnotator

ABC_WRITER = "slmg-abc"  # the shipped model's name, and the `model_type` of any such model
TRUTH, OTHER_SONGS = "Ground truth", "Other real songs"  # columns beside the systems'
_SEGMENTS = 2000  # at most, from each split

logger = logging.getLogger(__name__)


class NothingToMeasureError(SlmgError):
    """None of the models or folders that were given suits the table."""


def _named(sources: Sequence[str | Path], taken: Sequence[str] = ()) -> dict[str, Any]:
    """Each under its short name, with a number if another has that."""
    named: dict[str, Any] = {}
    for source in sources:
        short = public_name(source).replace("/", "--")
        names = (f"{short}-{number}" if number > 1 else short for number in count(1))
        named[next(name for name in names if name not in (*named, *taken, TRUTH, OTHER_SONGS))] = source
    return named


def together(tables: Mapping[str, Table]) -> Table:
    """One table from each system's own. With several, a row's name ends in its system's."""
    rows = dict.fromkeys(row for table in tables.values() for row in table)
    return {
        f"{row}: {name}" if len(tables) > 1 else row: table[row]
        for row in rows
        for name, table in tables.items()
        if row in table
    }


@dataclass(eq=False)
class Bench:
    """The fields are the options of `slmg evaluate`."""

    model: Sequence[str] = ()
    classifier: Sequence[str] = ()
    annotator: Sequence[str] = ()
    songs: Sequence[Path] = ()
    # A table that reads one of these three folders names it in the catalogue, and is not run without it.
    corpus: Any = None
    data: Any = None
    valence: Any = None
    limit: int | None = None  # of the phrases, songs or samples in a table
    device: str | None = None
    no_judges: bool = False
    split: str = "test"  # of the tunes
    # What the tables leave here: our tunes for real songs' words, by model and style, and their pictures.
    tunes_for_real_words: dict[tuple[str, str], list[Song]] = field(default_factory=dict)
    pictures: dict[str, Picture] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.torch_device = usable_device(self.device)
        # This also stops a misspelt name now, and not after an hour.
        kinds = {
            name: name != SONGWRITER and model_kind(name)
            for name in (*self.model, *self.classifier, *self.annotator)
        }
        self.abc_writers = [name for name in self.model if kinds[name] == ABC_WRITER]
        self.generators = [name for name in self.model if kinds[name] != ABC_WRITER]

    @cached_property
    def models(self) -> dict[str, Model]:
        if self.model and not self.generators:
            raise NothingToMeasureError("it needs a --model that writes words and melody")
        sources = _named(self.generators or [COMPOSER])
        pairs = zip_longest(sources.items(), self.classifier[: len(sources)])
        return {name: Model(source, guide, self.torch_device) for (name, source), guide in pairs}

    @cached_property
    def systems(self) -> dict[str, Model | Folder]:
        """The models and the folders of songs. Where there are folders, there is no default model."""
        models = self.models if self.generators or not self.songs else {}
        return {**models, **{name: Folder(path) for name, path in _named(self.songs, list(models)).items()}}

    def written(self, assignment: prompts.Assignment) -> dict[str, prompts.Written]:
        """The songs of each system that has any."""
        for each in self.systems.values():
            if isinstance(each, Folder):  # its faults show before a model has written for an hour
                each.songs(assignment)
        found = {name: songs for name, each in self.systems.items() if (songs := each.songs(assignment))}
        if not found:
            raise NothingToMeasureError(
                f"{', '.join(map(str, self.songs)) or ', '.join(self.systems)}: has no song in "
                f"{assignment.folder}/ to score{' (--export-prompts names the files)' * bool(self.songs)}"
            )
        for name in self.systems:
            if name not in found:
                logger.warning("Left out %s, which has no song in %s/ to score", name, assignment.folder)
        return found

    @cached_property
    def classifiers(self) -> dict[str, SlmgForSentimentClassification]:
        if not self.classifier:
            return {
                f"{name}'s classifier": each.write.bundle.classifier for name, each in self.models.items()
            }
        return {
            name: SlmgForSentimentClassification.from_pretrained(source).to(self.torch_device)
            for name, source in _named(self.classifier).items()
        }

    @cached_property
    def annotators(self) -> dict[str, "SlmgAnnotator"]:
        from slmg_hf.models.annotator import SlmgAnnotator

        sources = _named(self.annotator or ["slmg-annotator"])
        annotators = {name: SlmgAnnotator.from_pretrained(source) for name, source in sources.items()}
        for each in annotators.values() if self.device else ():
            each.model.to(self.torch_device)
        return annotators

    @cached_property
    def judges(self) -> Judges:
        try:
            annotators = self.annotators if self.annotator or not self.no_judges else {}
        except SlmgError as error:
            raise SlmgError(
                f"{error}{'' if self.annotator else ' (--no-judges needs no download)'}"
            ) from error
        return Judges(annotators, not self.no_judges, self.torch_device)

    @cached_property
    def valence_judge(self) -> SlmgForValenceClassification:
        return SlmgForValenceClassification.from_pretrained(self.valence)

    @cached_property
    def test_segments(self) -> list[dict[str, Any]]:
        return sound_segments(self.corpus, "test", self.limit or _SEGMENTS)

    @cached_property
    def training_segments(self) -> list[dict[str, Any]]:
        return sound_segments(self.corpus, "train", self.limit or _SEGMENTS)

    @cached_property
    def tunes(self) -> list[Tune]:
        """The held-out songs with bars and chords."""
        if not has_tunes(self.corpus):
            raise NothingToMeasureError("it needs a corpus that was built with --tunes")
        return read_tunes(self.corpus, self.split)

    def assignments(self) -> list[prompts.Assignment]:
        """All that another system can be asked for."""
        melodies = [prompts.melodies(self.test_segments)] if self.corpus else []
        return [*melodies, prompts.seed_lyrics(self.limit), prompts.phrases(self.limit)]

    def summary(self) -> str:
        """A Markdown list of what was given, with no paths."""
        given = {
            "Models": list(_named(self.model)),
            "Folders of songs": list(_named(self.songs, list(_named(self.model)))),
            "Classifiers, of which the nth guides the nth model": list(_named(self.classifier)),
            "Annotators": list(_named(self.annotator)),
            "Split of the tunes": [self.split] if self.split != "test" else [],
            "Limit": [f"{self.limit:,} items a table"] if self.limit else [],
        }
        return "".join(f"- {kind}: {', '.join(names)}\n" for kind, names in given.items() if names)
