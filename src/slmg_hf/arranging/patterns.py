"""The rhythms in which a chord's voices are played.

A pianist's in 4/4 are learnt. The rest are written here, a step to each word: the digits of the voices that
are struck, "-" to let them ring, or "." to damp them. D and U are a guitar's strokes down and up.
For two hands, 0 to 2 are the left's root, fifth and octave, and 3 to 6 are the right's from the lowest up.
For a guitar, 0 and 1 are the thumb's two strings, and 5 is the highest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random
from statistics import fmean
from typing import NamedTuple

from slmg_hf.arranging.chart import Chart
from slmg_hf.arranging.learnt import Learnt, choose, learnt

_STROKES = {"D": "012345", "U": "543", "d": "2345"}
_ON_THE_BAR, _ON_A_BEAT, _OFF_THE_BEAT = 1.08, 1.0, 0.86  # accents
_DAMPED = 0.7  # of its step, for a note that is struck short


class Hit(NamedTuple):
    time: float  # beats
    voice: int
    duration: float
    accent: float  # 1 is an ordinary velocity


class Pattern(NamedTuple):
    beats: int
    hits: tuple[Hit, ...]  # in the order in which they are struck


def _written(text: str, beats: int, is_short: bool) -> Pattern:
    """Read the notation that is described at the top of this file."""
    words = text.split()
    step, hits = beats / len(words), []
    for at, word in enumerate(words):
        steps = _DAMPED if is_short else [*words[at:], "."].index(".")
        accent = _OFF_THE_BEAT if at * beats % len(words) else _ON_A_BEAT if at else _ON_THE_BAR
        voices = _STROKES.get(word, word.strip("-."))
        hits += [Hit(at * step, int(voice), steps * step, accent) for voice in voices]
    return Pattern(beats, tuple(hits))


def _strikes(pattern: Learnt) -> int:
    """How often anything is struck in its bar."""
    return len({time for time, *_ in pattern["hits"]})


def _thickness(pattern: Learnt) -> float:
    """Notes in a strike."""
    return len(pattern["hits"]) / _strikes(pattern)


def _is_pedalled(pattern: Learnt) -> bool:
    """Whether its first note, the bass, rings through most of the bar."""
    _, _, duration, _ = pattern["hits"][0]
    return duration >= 3


@cache
def _learnt_patterns(is_wanted: Callable[[Learnt], bool], swings: bool) -> list[Learnt]:
    """Sixteenths do not swing."""
    options = filter(is_wanted, learnt("piano"))
    return [each for each in options if not swings or all(time % 0.5 == 0 for time, *_ in each["hits"])]


@dataclass(frozen=True)
class Texture:
    """The patterns of one kind, for each kind of metre."""

    in_four: tuple[str, ...] | Callable[[Learnt], bool]  # written, or the test for a learnt one
    in_three: tuple[str, ...]
    compound: tuple[str, ...]  # two beats of three
    is_short: bool = False

    def pattern(self, chart: Chart, rng: Random) -> Pattern:
        if chart.metre.is_compound:
            return _written(rng.choice(self.compound), 2, self.is_short)
        if chart.metre.is_in_threes:
            return _written(rng.choice(self.in_three), 3, self.is_short)
        if isinstance(self.in_four, tuple):
            return _written(rng.choice(self.in_four), 4, self.is_short)
        options = _learnt_patterns(self.in_four, chart.swings)
        hits = choose(options, [each["songs"] for each in options], chart.beats_a_minute, rng)["hits"]
        usual = fmean(velocity for *_, velocity in hits)
        return Pattern(
            4, tuple(Hit(time, voice, held, velocity / usual) for time, voice, held, velocity in hits)
        )


# For two hands
FEW_CHORDS = Texture(
    lambda pattern: _strikes(pattern) in (2, 3, 4) and _thickness(pattern) >= 2 and _is_pedalled(pattern),
    ("0345 - -", "0345 - 345", "02 345 -"),
    ("0345 - - 345 - -", "0345 - - - - 2"),
)
PULSING_CHORDS = Texture(
    lambda pattern: _strikes(pattern) >= 4 and _thickness(pattern) >= 2 and pattern["hits"][-1][0] >= 3,
    ("02 345 345", "0345 - 345 2 345 -", "0345 - 345 - 345 2"),
    ("0345 345 345 2345 345 345", "0345 - 345 1345 - 345", "02 345 345 1 345 345"),
)
GENTLE_ARPEGGIO = Texture(
    lambda pattern: _strikes(pattern) in (4, 5, 6) and _thickness(pattern) < 1.6,
    ("0 1 2 3 45 -", "0 1 34 - - -", "0 - 3 4 5 -"),
    ("0 1 2 34 - -", "0 1 3 5 - 4"),
)
FLOWING_ARPEGGIO = Texture(
    lambda pattern: _strikes(pattern) >= 7 and _thickness(pattern) < 1.4,
    ("0 1 2 3 4 3", "0 1 3 4 5 3", "0 2 4 3 5 3"),
    ("0 1 2 3 4 3", "0 1 3 5 4 3", "0 3 4 5 4 3"),
)
CHORALE = Texture(("02345 - 2345 -", "0345 345 2345 345"), ("02345 - 345", "0345 345 345"), ("02345 2345",))
JAZZ_COMPING = Texture(
    ("345 - . 345 . . . .", "345 - - . . 345 - .", ". 345 . . 345 - . .", ". . 345 . . 345 - ."),
    ("345 - . 345 . .", ". 345 . . 345 ."),
    ("345 - . . . 345", "345 . 345 - - ."),
)
BLUES_PIANO = Texture(
    ("0 345 . 345 1 345 . 345", "0345 - . 345 - . 345 .", "0 . 345 . 1 345 . ."),
    ("0 . 345 345 . 345", "0345 - . 345 - ."),
    ("0345 345 345 1345 345 345",),
)

# For a guitar
PICKING = Texture(
    ("05 - 1 4 0 5 1 3", "0 3 1 4 0 5 1 4", "04 - 1 3 0 4 1 5"),
    ("0 3 45 3 45 3", "0 2 3 5 4 3"),
    ("0 3 4 5 4 3", "0 2 3 45 3 2"),
)
RINGING = Texture(("0 2 3 5 - 4 3 4", "0 3 4 0 3 4 5 3"), ("0 2 3 5 4 3",), ("0 2 3 5 4 3",))
BASS_AND_STRUM = Texture(
    ("0 - d - 1 - d U", "0 - d U 1 - d U"), ("0 - d - d -", "0 - d U d -"), ("0 - d 1 - d", "0 d d 1 d d")
)
STRUMMING = Texture(
    ("D - D U - U D U", "D - d U D - d U", "D - d - D U d U", "D - - U - U D -"),
    ("D - d U d U", "D - d U d -"),
    ("D - U D - U", "D - d U d - D - d U d -", "D d d D d d"),
)
FOUR_TO_THE_BAR = Texture(("012 012 012 012",), ("012 012 012",), ("012 012",), is_short=True)
CHUGGING = Texture(
    ("012 0 0 012 0 0 012 0", "01 01 01 01 01 01 01 01"),
    ("012 0 01 0 01 0",),
    ("012 0 0 01 0 0",),
    is_short=True,
)
POWER_CHORDS = Texture(
    ("012 - - 012 - - 012 -", "012 - 012 012 - 012 012 012", "012 012 012 012 012 012 012 012"),
    ("012 - - 012 012 -", "012 - 012 012 012 012"),
    ("012 - - 012 - 012", "012 012 012 012 012 012"),
)
BOOGIE = Texture(("01 01 02 02 01 01 02 02",), ("01 01 02 02 01 01",), ("01 - 01 01 - 02",), is_short=True)

# For a banjo's three fingers
ROLL = Texture(("0 1 2 0 1 2 0 2", "0 2 1 2 0 2 1 2"), ("0 1 2 0 1 2",), ("0 1 2 0 2 1",))
