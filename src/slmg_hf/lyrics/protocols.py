"""What the writer asks of a lyricist, whether it runs here or on a server."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np

from slmg_hf.lyrics.habits import Habits
from slmg_hf.lyrics.judge import LineJudge, Offer
from slmg_hf.lyrics.page import Page
from slmg_hf.request import SearchSettings


class Pen(Protocol):
    """A lyricist at work on one song. A `label`, such as "Mood:", opens the page's next row."""

    def complete(self, page: Page, label: str, boldness: float = 1.0) -> str:
        """The rest of the row, or "". `boldness` scales the temperature."""

    def choose(self, page: Page, label: str, choices: Mapping[str, float]) -> str | None:
        """The word that finishes the row, or None if it picks none. Each has a handicap, in nats."""

    def lines(self, page: Page, judge: LineJudge, effort: float = 1.0) -> list[Offer]:
        """Next lines that the judge has accepted, the best first."""


class Lyricist(Protocol):
    @property
    def habits(self) -> Habits: ...

    def pen(self, rng: np.random.Generator, settings: SearchSettings) -> AbstractContextManager[Pen]: ...
