"""Timing that was played or tapped in, put on the beat. Times are in quarter notes."""

import cmath
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from slmg_hf.formats.words import Sung
from slmg_hf.music.rhythm import beat_strength, to_ticks

ENOUGH_NOTES = 24  # to tell a pulse or a metre from chance
_DIVISIONS = {1: 0.0, 2: 0.5, 4: 2.0, 3: 3.5, 6: 6.0, 8: 7.0, 12: 9.0}  # of a quarter, and how odd each is
_EXACT = 0.004
_COMMON_TIME_BONUS = 0.1
_STEADY = 0.5  # the least `_coherence` of notes that follow a pulse


def quantised(notes: Sequence[Sung], notices: list[str]) -> list[Sung]:
    """Each note on the simplest division of its beat that fits. An ornament too short for any goes.

    The looser the playing, the more a simple division is preferred to a close one.
    """
    exact = _mostly_exact([note.start for note in notes])
    exact_ends = exact and _mostly_exact([note.start + note.duration for note in notes])
    lag = 0.0 if exact else median(_error(note.start) for note in notes)
    onsets = [max(0.0, note.start - lag) for note in notes]
    spread = 0.01 if exact else max(0.015, 1.7 * median(abs(_error(onset)) for onset in onsets))
    starts: list[float] = []
    for _, beat in groupby(onsets, lambda onset: math.floor(onset + min(0.11, 3 * spread))):
        starts += _snap(list(beat), starts[-1] if starts else -1.0, spread)
    if moved := sum(abs(start - note.start) > 0.02 for note, start in zip(notes, starts, strict=True)):
        notices.append(f"quantised the timing: {moved} of {len(notes)} notes moved")
    placed, together = [], []
    for note, start, following in zip(notes, starts, [*starts[1:], math.inf], strict=True):
        together.append(note)
        if start < following:
            sung = [each for each in together if each.text] or [note]
            text = sung[0].text + "".join(" " * each.starts_word + each.text for each in sung[1:])
            end = _end(start, start + note.duration, following, exact_ends)
            placed.append(replace(sung[0], text=text, pitch=note.pitch, start=start, duration=end - start))
            together = []
    if ornaments := len(notes) - len(placed):
        notices.append(f"left out {ornaments} ornamental notes too short to write")
    return placed


def _error(time: float) -> float:
    """How late `time` is for the nearest sixteenth, or for a triplet that is much nearer."""
    straight, triplet = (time - round(time * parts) / parts for parts in (4, 3))
    return triplet if 4 * abs(triplet) < abs(straight) else straight


def _mostly_exact(times: Sequence[float]) -> bool:
    on_grid = sum(any(abs(time - round(time * n) / n) <= _EXACT for n in (8, 12)) for time in times)
    return on_grid >= 0.85 * len(times)


def _snap(onsets: list[float], before: float, spread: float) -> list[float]:
    def snapped(parts: int) -> list[float]:
        return [max(before, round(onset * parts) / parts) for onset in onsets]

    def cost(parts: int) -> float:
        starts = snapped(parts)
        errors = sum((start - onset) ** 2 for start, onset in zip(starts, onsets, strict=True))
        collisions = sum(a == b for a, b in pairwise([before, *starts]))
        return errors / (2 * spread**2) + _DIVISIONS[parts] + 20 * collisions

    return snapped(min(_DIVISIONS, key=cost))


def _end(start: float, end: float, following: float, exact: bool) -> float:
    """Players, and the programs that imitate them, let go of a note a little before its written end."""
    if not exact and following - end < max(0.22, min(0.45, 0.3 * (end - start))):
        return following
    early, late = (_EXACT * 2, _EXACT * 2) if exact else (0.08, max(0.1, min(0.45, 0.25 * (end - start))))
    for parts in _DIVISIONS:
        written = math.ceil((end - early) * parts) / parts
        if start < written <= end + late:
            return min(written, following)
    return min(max(round(end * 12), round(start * 12) + 1) / 12, following)


def find_pulse(onsets: Sequence[float], tempo: float) -> tuple[float, float] | None:
    """For notes that keep a steady beat other than the file's: its length, and a time that is on it."""
    onsets = onsets[:400]
    written = max(abs(_coherence(onsets, 1 / parts)) for parts in (2, 3, 4, 6))
    if len(onsets) < ENOUGH_NOTES or written >= _STEADY:
        return None
    second = tempo / 60
    gaps = Counter(round(b - a, 2) for n in (1, 2, 3, 4) for a, b in zip(onsets, onsets[n:], strict=False))
    near = [(gap, count) for gap, count in gaps.items() if gap < 3 * second]
    units = [0.11 * second * 1.005**step for step in range(300)]  # sixteenths and eighths: 0.11 to 0.49 s
    rough = max(units, key=lambda unit: sum(n * math.cos(math.tau * gap / unit) for gap, n in near))
    steps = min(60, math.ceil(0.04 * (onsets[-1] - onsets[0]) / rough) + 4)
    units = [rough * (1 + 0.008 * step / steps) for step in range(-steps, steps + 1)]
    unit = max(units, key=lambda unit: abs(_coherence(onsets, unit)))
    fit = _coherence(onsets, unit)
    beyond_chance = max(0.35, 3.3 / math.sqrt(len(onsets)), 1.5 * written)
    if abs(fit) < beyond_chance or any(abs(unit * n - 1) < 0.003 for n in (1, 2, 3, 4)):
        return None
    return unit * (2 if unit > 0.18 * second else 4), unit * cmath.phase(fit) / math.tau


def _coherence(onsets: Sequence[float], unit: float) -> complex:
    """Of length 1 if the onsets are whole units apart, and near 0 if they ignore the unit."""
    return sum([cmath.rect(1, math.tau / unit * onset) for onset in onsets]) / len(onsets)


def find_bars(onsets: Sequence[float], meters: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], float]:
    """The metre, and the delay that brings long notes to its strong beats."""
    weights = [(to_ticks(a), min(2.0, b - a)) for a, b in pairwise(onsets[:400])]
    fits = {}
    for meter in meters:
        bar = to_ticks(4 * meter[0] / meter[1])
        strengths = [beat_strength(tick, meter) for tick in range(bar)]
        scores = {
            delay: sum(weight * strengths[(tick + delay) % bar] for tick, weight in weights)
            for delay in range(0, bar, 3)
        }
        best = max(scores, key=scores.__getitem__)
        on_beats = [score for delay, score in scores.items() if (delay - best) % 12 == 0]
        fits[meter, best / 12] = (scores[best] - sum(on_beats) / len(on_beats)) / sum(w for _, w in weights)
        fits[meter, best / 12] += _COMMON_TIME_BONUS * (meter == (4, 4))
    return max(fits, key=fits.__getitem__)
