"""Swing: eighth notes that are written evenly, and played long and short."""

import math
from collections.abc import Callable, Iterable

from slmg_hf.arranging.metre import Metre
from slmg_hf.song import TIME_TOLERANCE, Song

LONG = 2 / 3  # the first eighth's share of its beat
_LOOSE = 0.07  # beats by which a played note may miss its place


def swings(song: Song) -> bool:
    """Whether the song asks for swing, and has beats of two eighth notes to play it on."""
    metre = Metre.of(song.meter)
    return song.swing and metre.beat == 1 and metre.beats % 1 == 0


def _moved(time: float, old: float, new: float) -> float:
    """The point `old` of each beat goes to `new`, and the times round it follow."""
    beat, part = divmod(time, 1)
    return beat + (part * new / old if part < old else 1 - (1 - part) * (1 - new) / (1 - old))


def swung(time: float) -> float:
    return _moved(time, 0.5, LONG)


def evened(time: float) -> float:
    return _moved(time, LONG, 0.5)


def sung_times(song: Song) -> Callable[[float], float]:
    """From a melody's written times to those that are sung. Triplets and sixteenths keep their beats even."""
    if not swings(song):
        return lambda time: time
    onsets = (note.start for note in song.notes)
    even = {math.floor(time) for time in onsets if abs(2 * time - round(2 * time)) > TIME_TOLERANCE}
    return lambda time: time if math.floor(time) in even else swung(time)


def evening_of(onsets: Iterable[float]) -> Callable[[float], float]:
    """From a swung melody's times to those that are written. A beat with notes elsewhere stays as it is."""
    others = {math.floor(time) for time in onsets if min(abs(time % 1 - at) for at in (0, LONG, 1)) > _LOOSE}
    return lambda time: time if math.floor(time) in others else evened(time)
