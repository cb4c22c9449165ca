"""The syllables and words that a model knows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slmg_hf.text import Word
from slmg_hf.text.tokens import JOIN_MARK, ends_word, is_stressed, rhyme_id, word_tokens
from slmg_hf.text.word import STRESSED

PAD, BOS, HOLD, UNKNOWN = "[PAD]", "[BOS]", "[HOLD]", "[UNK]"  # HOLD is a further note on one syllable
SPECIAL_TOKENS = (PAD, BOS, HOLD, UNKNOWN, UNKNOWN + JOIN_MARK)
PAD_ID, BOS_ID, HOLD_ID, UNKNOWN_ID, UNKNOWN_OPEN_ID = range(len(SPECIAL_TOKENS))
LONGEST_WORD = 12  # syllables
NO_STRESS, WEAK, STRONG = range(3)  # stress ids; the first is for a note without a known syllable


class Syllable(NamedTuple):
    """What the models read of a syllable. Only the last one of a word tells which word it is."""

    token: int
    stress: int = NO_STRESS
    word: int = 0  # counts from 1; 0 within a word, and for an unknown one
    rhyme: int = 0
    plain: str = ""

    @property
    def word_goes_on(self) -> bool:
        return self.stress != NO_STRESS and not self.plain


class Branches(NamedTuple):
    """The words that begin with some syllables."""

    words: np.ndarray  # word ids
    tokens: np.ndarray  # the syllable that comes next in each


class Lexicon:
    """A token is a syllable, as tokens.py writes it, and a word's spelling is the ids of its tokens."""

    def __init__(self, tokens: Sequence[str], words: Mapping[str, Sequence[str]]) -> None:
        """`words` gives each word's rhyme, and then its tokens."""
        self.tokens, self.entries = list(tokens), dict(words)
        self.token_ids = {token: number for number, token in enumerate(tokens)}
        self.words = ["", *words]
        self.word_ids = {word: number for number, word in enumerate(self.words)}
        self.spellings = [
            (),
            *(tuple(self.token_ids[token] for token in entry[1:]) for entry in words.values()),
        ]
        self.rhymes = np.array([0, *(rhyme_id(entry[0]) for entry in words.values())])
        self.lengths = np.array([len(spelling) for spelling in self.spellings])
        self.closes = np.array([ends_word(token) for token in tokens])  # whether each token ends a word
        self._branches: dict[tuple[int, ...], Branches] = {}
        self._syllables: dict[tuple[int, ...], Syllable] = {}
        self._spelt = {spelling: number for number, spelling in enumerate(self.spellings)}

    def extended(self, words: Sequence[Word]) -> Lexicon:
        """This lexicon with more words. What it has keeps its ids."""
        new = {
            word.plain: [word.rhyme, *word_tokens(word)] for word in words if word.plain not in self.word_ids
        }
        tokens = dict.fromkeys([*self.tokens, *(token for entry in new.values() for token in entry[1:])])
        return Lexicon(list(tokens), self.entries | new)

    def token_id(self, token: str) -> int:
        known = self.token_ids.get(token)
        if known is not None:
            return known
        return UNKNOWN_ID if ends_word(token) else UNKNOWN_OPEN_ID

    def spell(self, word: Word) -> list[Syllable]:
        """The syllables of any word. One that is known keeps the tokens that the model learnt for it."""
        tokens: Sequence[int] = self.spellings[self.word_ids.get(word.plain, 0)]
        if len(tokens) != len(word.syllables):
            tokens = [self.token_id(token) for token in word_tokens(word)]
        syllables = [
            Syllable(token, STRONG if stress == STRESSED else WEAK)
            for token, stress in zip(tokens, word.stress, strict=True)
        ]
        last = syllables[-1]._replace(
            word=self.word_ids.get(word.plain, 0), rhyme=rhyme_id(word.rhyme), plain=word.plain
        )
        return [*syllables[:-1], last]

    def syllable(self, begun: tuple[int, ...], token: int) -> Syllable:
        """What `token` is after the tokens `begun` of its word."""
        if (spelling := (*begun, token)) not in self._syllables:
            word = self._spelt.get(spelling, 0)
            stress = STRONG if is_stressed(self.tokens[token]) else WEAK
            self._syllables[spelling] = Syllable(
                token, stress, word, int(self.rhymes[word]), self.words[word]
            )
        return self._syllables[spelling]

    def begun(self, tokens: Sequence[int]) -> tuple[int, ...]:
        """The tokens of the unfinished word at the end of `tokens`."""
        start = len(tokens)
        while start and not self.closes[tokens[start - 1]]:
            start -= 1
        return tuple(tokens[start:])

    @cached_property
    def _beginning_with(self) -> dict[tuple[int, ...], list[int]]:
        words: dict[tuple[int, ...], list[int]] = {}
        for spelling, number in self._spelt.items():
            for length in range(len(spelling)):
                words.setdefault(spelling[:length], []).append(number)
        return words

    def branches(self, begun: tuple[int, ...]) -> Branches:
        if begun not in self._branches:
            words = self._beginning_with.get(begun, [])
            following = [self.spellings[word][len(begun)] for word in words]
            self._branches[begun] = Branches(np.array(words, int), np.array(following, int))
        return self._branches[begun]
