"""What the search needs of its models.

A model remembers each beam's past. `reorder` gives each row the past of another, and `keep` also adds the
candidate that survived. Scores are log-probabilities.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from slmg_hf.search.beams import Beams
from slmg_hf.search.offers import Survivors, SyllableOffers
from slmg_hf.text.lexicon import Syllable


class Generator(Protocol):
    """A note is a gap since the last one began, then a rest and a pitch, which depend on the gap."""

    def start(self, beams: Beams) -> None:
        """Get ready for the first slot."""

    def syllable_scores(self) -> np.ndarray:
        """[rows, vocabulary]: for the next syllable of each beam."""

    def gap_scores(self, beams: Beams, syllables: SyllableOffers) -> np.ndarray:
        """[rows, b1, gaps]: for the note of each syllable on offer."""

    def rest_and_pitch_scores(self, beams: Beams, gaps: np.ndarray) -> Sequence[np.ndarray]:
        """[rows, b1, n, rests] and [rows, b1, n, pitches]: after gaps [rows, b1, n] for those syllables."""

    def reorder(self, parents: np.ndarray) -> None: ...

    def keep(self, survivors: Survivors) -> None: ...

    def melisma_scores(self, beams: Beams) -> Sequence[np.ndarray]:
        """[rows, choices] after each survivor's latest note: for the gap to a further note on its syllable,
        where 0 is none, for that note's pitch, and for the latest note's length.
        """


class Judge(Protocol):
    def log_odds(self, syllables: Sequence[Sequence[Syllable]], notes: np.ndarray) -> np.ndarray:
        """[rows, b1, b2]: that each song is positive with each pair added. `notes` is [rows, b1, b2, 3]."""

    def reorder(self, parents: np.ndarray) -> None: ...

    def keep(self, survivors: Survivors) -> None: ...
