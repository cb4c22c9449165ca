"""What each of a tokenizer's tokens can be in a line."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from slmg_hf.lyrics.rhymes import rhyme_fault, rhyming_part
from slmg_hf.text.dictionary import listed_ways
from slmg_hf.text.phones import Phones, vowels

MARKS = (",", ".", "!", "?")


def _matching(texts: Mapping[int, str], pattern: str) -> dict[int, str]:
    matches = re.compile(pattern).fullmatch
    return {token: text for token, text in texts.items() if matches(text)}


def _tokens(texts: Mapping[int, str], pattern: str) -> np.ndarray:
    return np.fromiter(_matching(texts, pattern), int)


class TokenVocabulary:
    """Each kind of token is an array of their ids."""

    def __init__(
        self, texts: Sequence[str], end_of_text: int | None, spell: Callable[[str], list[int]], is_plain: bool
    ) -> None:
        """`spell` gives the tokens of some words. Plain lines have no capitals or punctuation."""
        self.texts, self.spell, self.is_plain = texts, spell, is_plain
        usable = _matching(dict(enumerate(texts)), r"[ -]?[A-Za-z'][a-z']*|[,.!? \n]+")
        self.openings = _tokens(usable, " [a-z']+" if is_plain else "[A-Z][a-z']*")
        self.next_words = self.openings if is_plain else _tokens(usable, " [A-Za-z'][a-z']*|[,!?]")
        self.word_rests = _tokens(usable, "[a-z']+" if is_plain else "-?[a-z']+")

        signs = _matching(usable, r"[,.!? \n]+")
        self.line_ends = {mark: _tokens(signs, rf"{re.escape(mark)} *\n+") for mark in ("", *MARKS)}
        self.lone_marks = {mark: _tokens(signs, re.escape(mark)) for mark in MARKS}
        stops = [*_matching(signs, r"[.!?] *\n*| *\n\n+"), *([end_of_text] if end_of_text else [])]
        self.sentence_ends = np.array(stops, int)

        spoken = {token: listed_ways(text[1:]) for token, text in _matching(usable, " [a-z]{2,}").items()}
        whole = {token: ways[0] for token, ways in spoken.items() if ways and vowels(ways[0])}
        self.words = np.array(list(whole), int)  # the tokens that are words by themselves
        self._phones = list(whole.values())
        self.syllables = np.array([len(vowels(phones)) for phones in self._phones])
        self._by_rhyme: dict[Phones, list[int]] = defaultdict(list)  # places in `words`
        for at, phones in enumerate(self._phones):
            self._by_rhyme[rhyming_part(phones)].append(at)

    def rhyme_faults(self, partner: Phones) -> np.ndarray:
        """`rhyme_fault` for each of `words`, or 1 if its rhyme begins with another vowel."""
        faults, wanted = np.ones(len(self.words), np.float32), rhyming_part(partner)
        for part, words in self._by_rhyme.items():
            if part[0] == wanted[0]:
                faults[words] = rhyme_fault(self._phones[words[0]], partner)
        return faults
