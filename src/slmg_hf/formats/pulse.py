"""Finding the beat and the bar lines of notes that ignore the file's. Times are in quarter notes."""

import cmath
import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from slmg_hf.music.rhythm import SIXTEENTH, TICKS, beat_strength, to_ticks
from slmg_hf.song import bar_length

ENOUGH_NOTES = 24  # to tell a pulse or a metre from chance
_MOST_NOTES = 400  # that are weighed
_STEADY = 0.5  # the least `_coherence` of notes that follow the file's beat
_FAINTEST_PULSE = 0.35  # the least of notes that follow another
# A pulse is sought among the lengths of sixteenths and eighths: from 0.11 s to 0.49 s, in steps of 0.5%.
_UNITS = [0.11 * 1.005**step for step in range(300)]
_LONGEST_SIXTEENTH, _LONGEST_GAP = 0.18, 3  # seconds
_LEEWAY = 0.008  # the share by which the pulse may differ from its first estimate
_LONGEST_WEIGHT = 2.0  # quarter notes: a longer note tells no more of where the strong beats are
_COMMON_TIME_BONUS = 0.1


def find_pulse(onsets: Sequence[float], tempo: float) -> tuple[float, float] | None:
    """For notes that keep a steady beat other than the file's: its length, and a time that is on it."""
    onsets, second = onsets[:_MOST_NOTES], tempo / 60
    written = max(abs(_coherence(onsets, 1 / parts)) for parts in (2, 3, 4, 6))
    if len(onsets) < ENOUGH_NOTES or written >= _STEADY:
        return None
    unit = _refined_unit(onsets, _rough_unit(onsets, second))
    fit = _coherence(onsets, unit)
    by_chance = 3.3 / math.sqrt(len(onsets))  # what random times reach with the best of so many units
    is_the_files_own = any(abs(unit * parts - 1) < 0.003 for parts in (1, 2, 3, 4))
    if is_the_files_own or abs(fit) < max(_FAINTEST_PULSE, by_chance, 1.5 * written):
        return None
    return unit * (2 if unit > _LONGEST_SIXTEENTH * second else 4), unit * cmath.phase(fit) / math.tau


def _rough_unit(onsets: Sequence[float], second: float) -> float:
    """The length that the gaps between nearby notes are most nearly multiples of."""
    gaps = Counter(round(b - a, 2) for n in (1, 2, 3, 4) for a, b in zip(onsets, onsets[n:], strict=False))
    near = [(gap, count) for gap, count in gaps.items() if gap < _LONGEST_GAP * second]
    units = (seconds * second for seconds in _UNITS)
    return max(units, key=lambda unit: sum(count * math.cos(math.tau * gap / unit) for gap, count in near))


def _refined_unit(onsets: Sequence[float], rough: float) -> float:
    """A small error adds up along a song, so the longer it is, the finer the steps that are tried."""
    steps = min(60, math.ceil(5 * _LEEWAY * (onsets[-1] - onsets[0]) / rough) + 4)
    units = [rough * (1 + _LEEWAY * step / steps) for step in range(-steps, steps + 1)]
    return max(units, key=lambda unit: abs(_coherence(onsets, unit)))


def _coherence(onsets: Sequence[float], unit: float) -> complex:
    """Of length 1 if the onsets are whole units apart, and near 0 if they ignore the unit."""
    return sum([cmath.rect(1, math.tau / unit * onset) for onset in onsets]) / len(onsets)


def find_bars(onsets: Sequence[float], meters: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], float]:
    """The metre, and the delay that brings long notes to its strong beats."""
    weights = [(to_ticks(a), min(_LONGEST_WEIGHT, b - a)) for a, b in pairwise(onsets[:_MOST_NOTES])]
    fits, total = {}, sum(weight for _, weight in weights) or 1
    for meter in meters:
        bar = to_ticks(bar_length(meter))
        strengths = [beat_strength(tick, meter) for tick in range(bar)]
        scores = {
            delay: sum(weight * strengths[(tick + delay) % bar] for tick, weight in weights)
            for delay in range(0, bar, SIXTEENTH)
        }
        best = max(scores, key=scores.__getitem__)
        # A metre fits as far as its best delay beats those that are whole quarter notes from it.
        rivals = [score for delay, score in scores.items() if (delay - best) % TICKS == 0]
        lead = (scores[best] - sum(rivals) / len(rivals)) / total
        fits[meter, best / TICKS] = lead + _COMMON_TIME_BONUS * (meter == (4, 4))
    return max(fits, key=fits.__getitem__)
