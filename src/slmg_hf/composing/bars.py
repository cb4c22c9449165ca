"""How many bars each phrase of a stanza is given, and between which times its notes may start."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from statistics import fmean

import numpy as np

from slmg_hf.composing.plan import HOME
from slmg_hf.music.numerals import TWELVE_BAR
from slmg_hf.music.rhythm import EIGHTH, TICKS, bar_ticks
from slmg_hf.music.steps import SPANS
from slmg_hf.music.style import FEELS, Setting
from slmg_hf.song import Chord

_LAST_NOTE = 2 * TICKS  # with the breath after it
_MOST_FOR = {1: 1.3, 2: 2.6}  # bars' worth of syllables that are fitted into so many bars
# A phrase gets as many bars as is usual in its stanza, if it needs between these shares of them.
_SPARSEST, _FULLEST = 0.35, 1.5
_BREATHLESS = 1.5  # steps of the grid for each syllable, which a phrase has at least
_LONGEST_UPBEAT = 3 * EIGHTH  # of a phrase that is sung after different things


def chord_meter(setting: Setting) -> tuple[int, int]:
    """The metre in whose bars phrases and chords are planned: 4/4 for 2/4, and otherwise the song's own."""
    return max(setting.meter, setting.felt_meter, key=bar_ticks)


def chords_between(chords: Sequence[Chord], start: float, end: float) -> list[Chord]:
    """Those that sound from `start` to `end`, with times from `start`."""
    sounding = [chord for chord in chords if chord.start <= start][-1:]
    later = (replace(chord, start=chord.start - start) for chord in chords if start < chord.start < end)
    return [*(replace(chord, start=0.0) for chord in sounding), *later]


def bars_needed(syllables: int, pace: float, setting: Setting) -> float:
    """At `pace` seconds a syllable."""
    ticks = (syllables - 1) * pace * setting.tempo / 60 * TICKS + _LAST_NOTE
    return ticks / bar_ticks(chord_meter(setting))


def _rounded(needed: float) -> int:
    return next((bars for bars, most in _MOST_FOR.items() if needed <= most), 4)


def _fewest_bars(syllables: int, setting: Setting) -> int:
    ticks, bars = (syllables - 1) * _BREATHLESS * setting.grid + _LAST_NOTE, 1
    while bars * bar_ticks(chord_meter(setting)) < ticks - TICKS:  # an upbeat can give it a beat more
        bars *= 2
    return bars


def stanza_bars(lengths: Sequence[int], pace: float, setting: Setting) -> list[int]:
    """Mostly one, two or four for each phrase, and the same for all unless one is much longer or shorter."""
    needs = [bars_needed(length, pace, setting) for length in lengths]
    usual = _rounded(fmean(needs))
    if setting.style and FEELS[setting.style].is_unhurried:
        usual = max(usual, ceil(max(lengths) * TICKS / bar_ticks(chord_meter(setting))))
    bars = [
        max(usual if _SPARSEST <= need / usual <= _FULLEST else _rounded(need), _fewest_bars(length, setting))
        for length, need in zip(lengths, needs, strict=True)
    ]
    are_pairs_of_ones = set(bars) == {1} and len(bars) % 2 == 0
    return bars if are_pairs_of_ones else [max(2, each) for each in bars]


def twelve_bars(lengths: Sequence[int], are_hooks: Sequence[bool], setting: Setting) -> tuple[int, list[int]]:
    """The bars that the band plays first, if the phrases are too few to fill twelve, and each phrase's.

    Spare bars go to the last phrases, but to a hook only if they must, so that it comes back the same.
    """
    bars = [max(2, _fewest_bars(length, setting)) for length in lengths]
    spare = -sum(bars) % len(TWELVE_BAR)
    for at in sorted(range(len(bars)), key=lambda at: (are_hooks[at], -at)):
        if spare and bars[at] == 2:
            bars[at], spare = 4, spare - 2
    return spare, bars


def upbeat(setting: Setting) -> int:
    """How early a phrase may start, if it is not written straight after all that it follows."""
    return min(_LONGEST_UPBEAT, setting.bar // 2 - EIGHTH)


def keep_between(slots: np.ndarray, first: tuple[int, int], last: tuple[int, int]) -> None:
    """Have a phrase's first and last notes start within these times, and the rest leave room for that."""
    slots["earliest"], slots["latest"] = first[0], last[1] - slots["grid"][-1] * (slots["countdown"] - 1)
    slots["latest"][0] = max(first[0], min(first[1], slots["latest"][0]))
    if len(slots) > 1:
        slots["earliest"][-1] = max(first[0], last[0])


def keep_in_bars(slots: np.ndarray, end: int, setting: Setting, starts_apart: bool, ends_apart: bool) -> None:
    """A phrase starts within half a bar of its anchor, and its last note comes by `end`.

    Where two phrases meet that are written apart, each leaves the other room.
    """
    anchor, half_bar = int(slots["anchor"][0]), setting.bar // 2
    first = anchor - (upbeat(setting) if starts_apart else half_bar), anchor + half_bar - 1
    # Only in a blues may a phrase end so early that no gap reaches the next, since the band answers it.
    earliest = anchor if setting.style == "blues" else end - SPANS[-1]
    if slots["ending"][0] == HOME:  # which is the last bar's chord
        earliest = max(earliest, anchor + (int(slots["bars"][0]) - 1) * setting.bar - EIGHTH)
    keep_between(slots, first, (earliest, end - (upbeat(setting) + EIGHTH) * ends_apart))
