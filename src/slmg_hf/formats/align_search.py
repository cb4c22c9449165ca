"""The search for which notes of a tune each syllable of a lyric takes. It finds the cheapest path.

Arrays have a value for each note, or for each edge: edge n comes before note n, and one comes after the last.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slmg_hf.music.rhythm import beat_strength, to_ticks
from slmg_hf.song import Song
from slmg_hf.text.word import STRESSED, UNSTRESSED

# What each liberty costs.
_SLUR, _CHEAPEST_SLUR = 1.6, 0.3  # a further note on a syllable: a usual one, and the most natural
_SHARED_NOTE, _SHARED_WEAK_SYLLABLE = 5.0, 3.0  # a syllable has no note of its own
_SKIP, _SKIPPED_NOTE = 4.0, 0.6  # notes between two lines are left out
_REPEAT = 3.0  # the tune starts again
_BREAK, _WORST_BREAK = 4, 6  # a line ends where the tune does not pause
_REST_IN_LINE, _REST_IN_WORD = 1.5, 3.0
_ON_ACCENT = {STRESSED: -0.3, UNSTRESSED: 0.4}


@dataclass(frozen=True, slots=True)
class SheetSyllable:
    text: str
    stress: int
    line: int
    starts_word: bool
    starts_line: bool


class _Notes(NamedTuple):
    """What the search knows of each note."""

    accent: np.ndarray  # about -1 to 1
    rest: np.ndarray  # before it, from 0 to 1 for a usual note's length
    slur: np.ndarray  # the cost of its continuing the syllable before
    line_start: np.ndarray  # the cost of its starting a line


def _running_min(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least cost so far at each place, and where it was."""
    least = np.minimum.accumulate(costs)
    return least, np.maximum.accumulate(np.where(costs == least, np.arange(len(costs)), 0))


def _weighed(tune: Song) -> _Notes:
    notes = tune.notes
    gaps = np.array([*(b.start - a.start for a, b in pairwise(notes)), notes[-1].duration])
    usual = float(np.median(gaps))
    length = np.clip(np.log2(gaps / usual), -1, 1.5)  # doublings of the usual length
    length_before = np.roll(length, 1)
    rest = np.array([0, *(min(1.0, (b.start - a.end) / usual) for a, b in pairwise(notes))])
    leap = np.array([0, *(abs(b.pitch - a.pitch) for a, b in pairwise(notes))])
    strength = np.array([beat_strength(to_ticks(note.start), tune.meter) for note in notes], dtype=float)

    # A note is accented if it is on a stronger beat than its neighbours, or is long.
    neighbours = np.convolve(np.pad(strength, 1, mode="edge"), [0.5, 0, 0.5], mode="valid")
    accent = np.clip(0.5 * (strength - neighbours), -1, 1) + 0.25 * length

    # A natural slur joins short notes with no rest between, goes to a weaker beat, and moves by a step.
    to_stronger_beat = np.sign(np.diff(strength, prepend=strength[0]))
    slur = _SLUR + 0.6 * np.minimum(length, 0) + 0.7 * length_before + 4 * rest + 0.5 * to_stronger_beat
    slur += 2.0 * (leap == 0) + 1.0 * (leap > 2)

    # A line starts most naturally after a long note or a rest.
    line_start = np.clip(_BREAK - 2.5 * length_before - 3 * rest, 0, _WORST_BREAK)
    line_start[0] = 0
    return _Notes(accent, rest, np.maximum(slur, _CHEAPEST_SLUR), line_start)


def _sharing_cost(before: SheetSyllable, syllable: SheetSyllable) -> float:
    """Singers readily make one syllable of "heav'n", and often of "heaven" or the end of "glorious"."""
    if syllable.starts_word:
        return _SHARED_NOTE
    if re.search(r"\w['’]\w", before.text[-1] + syllable.text):
        return 0.0
    return _SHARED_WEAK_SYLLABLE if syllable.stress == UNSTRESSED else _SHARED_NOTE


def cheapest_spans(syllables: Sequence[SheetSyllable], tune: Song, repeat: bool) -> list[tuple[int, int]]:
    """The first note of each syllable and the note after its last, on the cheapest path through the tune."""
    accent, rest, slur, line_start = _weighed(tune)
    count = len(accent)
    edges = np.arange(count + 1)
    slurs, skipped = np.cumsum(slur), _SKIPPED_NOTE * edges
    opening = np.where(edges > 0, _SKIP + skipped, 0.0)  # the cost of a pass's starting at each edge
    stopping = np.append(line_start, 0.0)  # of a line at each edge

    def finish(starting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the cost of a syllable's starting on each note: that of its ending at each edge."""
        least, first = _running_min(starting - slurs)
        return np.append(np.inf, least + slurs), np.append(0, first)

    def skip(ending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the cost of a line's ending at each edge: that of going on from each, and where it ended."""
        least, end = _running_min(ending + stopping - skipped)
        skipping = least + skipped + _SKIP
        return np.minimum(ending, skipping), np.where(ending <= skipping, edges, end)

    starting = opening[:count]  # the least cost so far, if the latest syllable starts on each note
    trail = []  # for each syllable and each note that it may start on: the span of the syllable before
    for at, syllable in enumerate(syllables):
        rest_cost = _REST_IN_LINE if syllable.starts_word else _REST_IN_WORD
        own_note = _ON_ACCENT.get(syllable.stress, 0.0) * accent
        own_note += line_start if syllable.starts_line else rest * rest_cost
        if at:
            ending, firsts = finish(starting)
            if syllable.starts_line:
                costs, ends = skip(ending)
                again = costs[count] + _REPEAT + opening if repeat else np.inf
                ends = np.where(again < costs, ends[count], ends)[:count]
                starting, firsts = np.minimum(again, costs)[:count], firsts[ends]
            else:
                sharing = starting + _sharing_cost(syllables[at - 1], syllable) - own_note
                shares = sharing < ending[:count]
                starting = np.where(shares, sharing, ending[:count])
                firsts, ends = np.where(shares, edges[:count], firsts[:count]), edges[:count] + shares
            trail.append((firsts.astype(np.int32), ends.astype(np.int32)))
        starting = starting + own_note
    ending, firsts = finish(starting)
    end = int(skip(ending)[1][count])
    spans = [(int(firsts[end]), end)]
    for firsts, ends in reversed(trail):
        spans.append((int(firsts[spans[-1][0]]), int(ends[spans[-1][0]])))
    return spans[::-1]
