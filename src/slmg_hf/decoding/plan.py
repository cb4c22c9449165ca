"""What is settled about a song before the search: a slot for each syllable and its note."""

from dataclasses import dataclass, field

from slmg_hf.decoding.lexicon import Syllable
from slmg_hf.music.steps import Step

LONGEST_COUNTDOWN = 16  # the models see no further than this to the end of a line
MOOD_EDGES = (0.03, 0.2, 0.8, 0.97)  # they divide the probability of "positive" into moods 1 to 5
MOODS = len(MOOD_EDGES) + 2  # 0 is an unknown mood


@dataclass(frozen=True)
class Slot:
    countdown: int  # syllables left in the line, this one included
    syllable: Syllable | None = None  # None leaves it to the search
    step: Step | None = None  # likewise


@dataclass(frozen=True)
class Plan:
    slots: tuple[Slot, ...]
    asked: frozenset[str] = field(default_factory=frozenset)
