"""Words that a lyric should have: a name, a fact, its hook, or what the user asked to include."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from slmg_hf.text import Line

SMALL_IN_TITLES = "a an the and but or of to in on at by for from with".split()  # with no capital
_ENDING = re.compile("(?<=...)(ing|ed|es|er|s|e|y|ies|ied)$")


@lru_cache(4096)
def stem(word: str) -> str:
    """The same for "garden", "gardens" and "gardening"."""
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word.removesuffix("'s")))


@dataclass(frozen=True)
class Phrase:
    text: str
    words: tuple[str, ...]  # in plain spelling
    syllables: int
    kind: str  # "included", which is sung just as it was typed, "hook", "name" or "fact"

    @classmethod
    def of(cls, line: Line, kind: str) -> Phrase:
        return cls(line.text, tuple(word.plain for word in line.words), line.syllables, kind)

    @property
    def opening(self) -> str:
        """As it stands at the start of a line."""
        return self.text[0].upper() + self.text[1:]

    @property
    def title(self) -> str:
        words = self.opening.split()
        return " ".join(word if word in SMALL_IN_TITLES else word[0].upper() + word[1:] for word in words)

    def _form(self, word: str) -> str:
        """A fact may be inflected, and a name may own something."""
        if self.kind == "fact":
            return stem(word)
        return word.removesuffix("'s") if self.kind == "name" else word

    def is_in(self, words: Sequence[str]) -> bool:
        own, others = (" ".join(map(self._form, each)) for each in (self.words, words))
        return f" {own} " in f" {others} "
