"""What a study is made from, and which of its songs a listener hears."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from slmg_hf.checks import check_number
from slmg_hf.errors import SlmgError
from slmg_hf.request import MAX_LINES, MAX_SONGS


@dataclass(frozen=True)
class Design:
    """The fields are the options of `slmg study`. Each model and folder, and the corpus, is a system."""

    model: Sequence[str] = ()
    songs: Sequence[str] = ()
    corpus: str | None = None
    lyrics: str | None = None  # for the models to set, in place of writing their own
    count: int = 20  # songs of each system
    hear: int = 18  # songs for each listener, as in the thesis
    lines: int = 4  # of a song
    accompanied: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name, high in (("count", MAX_SONGS), ("hear", MAX_SONGS), ("lines", MAX_LINES)):
            check_number(f"--{name}", getattr(self, name), 1, high)
        check_number("--seed", self.seed, 0, 2**32 - 1)
        if not (self.model or self.songs or self.corpus):
            object.__setattr__(self, "model", ["slmg-transformer"])
        if self.lyrics and not self.model:
            raise SlmgError("--lyrics needs a --model to set them")
        if self.hear < (systems := len(self.model) + len(self.songs) + bool(self.corpus)):
            raise SlmgError(f"--hear must be at least {systems}, for a song of each system")


class Candidate(NamedTuple):
    """A song that a listener may be dealt."""

    song: int
    system: str
    sentiment: str | None
    dealt: int  # to so many listeners


def deal(candidates: Sequence[Candidate], hear: int, rng: Random) -> list[int]:
    """At most `hear` songs in a random order, with as many from each system, and of each sentiment.

    Where a system's share is odd, the spare song has the sentiment that this listener is short of, or else
    the one that all listeners are. Then the song that fewest had goes first, and one with no sentiment last.
    """
    sizes, hand = Counter(candidate.system for candidate in candidates), []
    in_hand: Counter[str | None] = Counter()
    for system in sizes:
        left = [
            candidate for candidate in rng.sample(candidates, len(candidates)) if candidate.system == system
        ]
        dealt = Counter(candidate.sentiment for candidate in left for _ in range(candidate.dealt))
        taken: Counter[str | None] = Counter()
        for _ in range(min(hear // len(sizes), *sizes.values())):
            ranks = [(not mood, taken[mood], in_hand[mood], dealt[mood], times) for _, _, mood, times in left]
            candidate = left.pop(ranks.index(min(ranks)))
            taken[candidate.sentiment] += 1
            in_hand[candidate.sentiment] += 1
            hand.append(candidate.song)
    return rng.sample(hand, len(hand))
