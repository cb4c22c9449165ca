"""Remembers which runs of words the training lyrics have, without keeping their text."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from os import PathLike

import numpy as np
from safetensors.numpy import load_file, save_file

RUN = 8  # words
_LAST_WORD_BITS = 10
_LAST_WORD = (1 << _LAST_WORD_BITS) - 1


def word_code(word: str) -> int:
    return zlib.crc32(word.encode()) & _LAST_WORD


def _opening_code(words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(words).encode()) & ~_LAST_WORD


class CopyFilter:
    """A run is a 32-bit key: a hash of its opening words, then a hash of its last.

    It never misses a run. With a million runs it also refuses about one innocent word in 4,000.
    """

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self.keys = np.zeros(0, np.uint32) if keys is None else keys

    def covering(self, lyrics: Iterable[Sequence[str]]) -> CopyFilter:
        """This filter, grown to cover more lyrics, each a list of plain words."""
        keys = [
            _opening_code(words[end - RUN + 1 : end]) | word_code(words[end])
            for words in lyrics
            for end in range(RUN - 1, len(words))
        ]
        return CopyFilter(np.union1d(self.keys, np.array(keys, np.uint32)))

    def refused_codes(self, words: Sequence[str]) -> np.ndarray:
        """The `word_code` of each word that would complete a run after `words`."""
        if len(words) < RUN - 1:
            return self.keys[:0]
        opening = np.uint32(_opening_code(words[1 - RUN :]))
        first, last = self.keys.searchsorted(opening), self.keys.searchsorted(opening | _LAST_WORD, "right")
        return self.keys[first:last] & _LAST_WORD

    def save(self, path: str | PathLike[str]) -> None:
        save_file({"keys": self.keys}, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> CopyFilter:
        return cls(load_file(path)["keys"])
