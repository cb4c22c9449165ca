"""A text and the rival ways to go on from it, as one sequence in which a token sees only its ancestors.

So the prompt is kept once however many beams there are, and the line that wins is not read a second time.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

_AT_ONCE = 128  # tokens of a text, which bounds the memory that reading it takes
_ROOT = -1


class Network(Protocol):
    """A language model that keeps a key and a value at each place."""

    def run(self, tokens: Sequence[int], seen: np.ndarray, wanted: Sequence[int]) -> np.ndarray:
        """[wanted, vocabulary]: log-probabilities after some of the tokens, which take the last places.

        `seen` is [tokens, places]: whether a token sees a place. It sees its own.
        """

    def put(self, pairs: np.ndarray, place: int = 0) -> None:
        """Keys and values that are known already, from this place on. They are [..., places, head size]."""

    def keep(self, places: Sequence[int]) -> None:
        """Move these places, which are in order, to the front."""


class TokenTree:
    """See `slmg_hf.lyrics.line_search.LanguageModel`."""

    def __init__(self, network: Network, known: Sequence[int] = ()) -> None:
        """The network's first places already hold the `known` tokens."""
        self.network = network
        self._start_from(known)

    def _start_from(self, text: Sequence[int]) -> None:
        path = [_ROOT, *range(len(text))]
        self.children = {
            (parent, token): place for (parent, place), token in zip(pairwise(path), text, strict=True)
        }
        self.ends = path[-1:]  # each row's last place
        self.seen = np.ones((1, len(text)), bool)  # [rows, places]

    def _places_of(self, text: Sequence[int]) -> list[int]:
        """For as much of its beginning as has been read."""
        places, place = [], _ROOT
        for token in text:
            if (place, token) not in self.children:
                break
            place = self.children[place, token]
            places.append(place)
        return places

    def read(self, text: Sequence[int]) -> np.ndarray:
        """Make `text` the only row, and forget all else. Gives [1, vocabulary]."""
        known = self._places_of(text[:-1])
        self.network.keep(known)
        for start in range(len(known), len(text), _AT_ONCE):
            tokens = text[start : start + _AT_ONCE]
            seen = np.tri(len(tokens), start + len(tokens), start, dtype=bool)
            log_probs = self.network.run(tokens, seen, [len(tokens) - 1])
        self._start_from(text)
        return log_probs

    def __call__(self, parents: Sequence[int], tokens: Sequence[int]) -> np.ndarray:
        first, count = self.seen.shape[1], len(tokens)
        seen = np.concatenate([self.seen[list(parents)], np.eye(count, dtype=bool)], axis=1)
        log_probs = self.network.run(tokens, seen, range(count))
        for place, (parent, token) in enumerate(zip(parents, tokens, strict=True), first):
            self.children.setdefault((self.ends[parent], token), place)
        self.ends, self.seen = list(range(first, first + count)), seen
        return log_probs

    def aside(self, prompt_pairs: np.ndarray, texts: Sequence[Sequence[int]]) -> np.ndarray:
        """[texts, vocabulary]: after each text, when it follows another prompt. The tree stays as it is."""
        first = self.seen.shape[1]
        self.network.put(prompt_pairs, first)
        openings = list(dict.fromkeys(tuple(text[: end + 1]) for text in texts for end in range(len(text))))
        seen = np.ones((len(openings), first + prompt_pairs.shape[-2] + len(openings)), bool)
        seen[:, :first] = False
        seen[:, -len(openings) :] = [[own[: len(other)] == other for other in openings] for own in openings]
        wanted = [openings.index(tuple(text)) for text in texts]
        return self.network.run([opening[-1] for opening in openings], seen, wanted)
