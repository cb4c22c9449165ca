"""Timing that was played or tapped in, put on the beat. Times are in quarter notes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from slmg_hf.formats.reading import Sung

_DIVISIONS = {1: 0.0, 2: 0.5, 4: 2.0, 3: 3.5, 6: 6.0, 8: 7.0, 12: 9.0}  # of a quarter, and how odd each is
_EXACT = 0.004  # a time this near to the grid was written there, and not played
_MOSTLY = 0.85  # the share of such times in a file that was written
_MOVED = 0.02  # a note that moves further is counted in the notice
_EARLIEST = 0.11  # a note this long before a beat may be meant for it
_COLLISION = 20  # the cost of putting two notes on one time, beside a division's oddness


def quantised(notes: Sequence[Sung], notices: list[str]) -> list[Sung]:
    """Each note on the simplest division of its beat that fits. An ornament too short for any goes."""
    is_exact = _mostly_exact([note.start for note in notes])
    has_exact_ends = is_exact and _mostly_exact([note.start + note.duration for note in notes])
    starts = _written_starts([note.start for note in notes], is_exact)
    if moved := sum(abs(start - note.start) > _MOVED for note, start in zip(notes, starts, strict=True)):
        notices.append(f"quantised the timing: {moved} of {len(notes)} notes moved")
    placed, together = [], []
    for note, start, following in zip(notes, starts, [*starts[1:], math.inf], strict=True):
        together.append(note)
        if start < following:  # of notes that now start together the last stays, with the words of them all
            sung = [each for each in together if each.text] or [note]
            text = sung[0].text + "".join(" " * each.starts_word + each.text for each in sung[1:])
            end = _written_end(start, start + note.duration, following, has_exact_ends)
            placed.append(replace(sung[0], text=text, pitch=note.pitch, start=start, duration=end - start))
            together = []
    if ornaments := len(notes) - len(placed):
        notices.append(f"left out {ornaments} ornamental notes too short to write")
    return placed


def _written_starts(played: Sequence[float], is_exact: bool) -> list[float]:
    """The looser the playing, the more a simple division of the beat is preferred to a close one."""
    lag = 0.0 if is_exact else median(map(_error, played))
    onsets = [max(0.0, time - lag) for time in played]
    # The standard deviation of the player's errors, estimated from their median, which ignores outliers.
    spread = 0.01 if is_exact else max(0.015, 1.7 * median(abs(_error(onset)) for onset in onsets))
    starts: list[float] = []
    for _, beat in groupby(onsets, lambda onset: math.floor(onset + min(_EARLIEST, 3 * spread))):
        starts += _snap(list(beat), starts[-1] if starts else -1.0, spread)
    return starts


def _error(time: float) -> float:
    """How late `time` is for the nearest sixteenth, or for a triplet that is much nearer."""
    straight, triplet = (time - round(time * parts) / parts for parts in (4, 3))
    return triplet if 4 * abs(triplet) < abs(straight) else straight


def _mostly_exact(times: Sequence[float]) -> bool:
    on_grid = sum(any(abs(time - round(time * n) / n) <= _EXACT for n in (8, 12)) for time in times)
    return on_grid >= _MOSTLY * len(times)


def _snap(onsets: list[float], before: float, spread: float) -> list[float]:
    """One beat's notes on its likeliest division. `before` is the start of the note before them."""

    def snapped(parts: int) -> list[float]:
        return [max(before, round(onset * parts) / parts) for onset in onsets]

    def cost(parts: int) -> float:
        starts = snapped(parts)
        errors = sum((start - onset) ** 2 for start, onset in zip(starts, onsets, strict=True))
        collisions = sum(a == b for a, b in pairwise([before, *starts]))
        return errors / (2 * spread**2) + _DIVISIONS[parts] + _COLLISION * collisions

    best, least = 1, math.inf
    for parts, oddness in _DIVISIONS.items():
        if oddness < least and (each := cost(parts)) < least:  # no division costs less than its oddness
            best, least = parts, each
    return snapped(best)


def _written_end(start: float, end: float, following: float, is_exact: bool) -> float:
    """Players, and the programs that imitate them, let go of a note a little before its written end."""
    too_short_for_a_rest = max(0.22, min(0.45, 0.3 * (end - start)))  # more after a longer note
    if not is_exact and following - end < too_short_for_a_rest:
        return following
    # How far before and after the played end the written one may lie.
    early, late = (_EXACT * 2, _EXACT * 2) if is_exact else (0.08, max(0.1, min(0.45, 0.25 * (end - start))))
    for parts in _DIVISIONS:
        written = math.ceil((end - early) * parts) / parts
        if start < written <= end + late:
            return min(written, following)
    return min(max(round(end * 12), round(start * 12) + 1) / 12, following)
