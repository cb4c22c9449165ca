"""What the beams offer for the next slot. A row is one beam of one song."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slmg_hf.lyrics.word_rules import accent
from slmg_hf.text.lexicon import STRONG, WEAK, Lexicon, Syllable

# In tenths, by a syllable's stress id, and then by whether its word has other syllables
_ACCENTS = np.zeros((STRONG + 1, 2), int)
_ACCENTS[[WEAK, STRONG]] = 10 * accent(np.array([[-1], [1]]), np.array([False, True]))


class Shortlist(NamedTuple):
    """For each new row: the row that it grows from, and which of that row's syllables it takes."""

    parents: np.ndarray
    syllables: np.ndarray


class Survivors(NamedTuple):
    """For each row of the next step: the row that it grows from, and which of that row's offers it takes."""

    parents: np.ndarray
    syllables: np.ndarray
    notes: np.ndarray


class SyllableOffers:
    """The thesis's x_i. Each array is [rows, b1], or [rows, 1] for given or shortlisted syllables."""

    def __init__(self, syllables: list[list[Syllable]], scores: np.ndarray, lexicon: Lexicon) -> None:
        self.syllables, self.lexicon = syllables, lexicon
        self.scores = scores  # log-probabilities, with what the rules add
        ids = [[(each.token, each.stress, each.word, each.rhyme) for each in row] for row in syllables]
        self.tokens, self.stresses, self.words, self.rhymes = np.array(ids).transpose(2, 0, 1)
        self.ends_word = lexicon.closes[self.tokens]

    def only(self, shortlist: Shortlist) -> SyllableOffers:
        places = zip(shortlist.parents.tolist(), shortlist.syllables.tolist(), strict=True)
        kept = [[self.syllables[row][at]] for row, at in places]
        return SyllableOffers(kept, self.scores[shortlist][:, None], self.lexicon)

    def accents(self, word_is_begun: np.ndarray) -> np.ndarray:
        """How much each wants a strong beat, in tenths: from -10 to 10. `word_is_begun` is [rows]."""
        in_long_word = word_is_begun[:, None] | ~self.ends_word
        return _ACCENTS[self.stresses, in_long_word.astype(int)]


@dataclass
class NoteOffers:
    """The thesis's y_j, for each syllable on offer."""

    notes: np.ndarray  # [rows, b1, b2, 3]: indices of gap, rest and pitch
    scores: np.ndarray  # [rows, b1, b2]: what each adds to its beam's score
