"""Turn times in seconds into note values. The files have no tempo, and their own note values are poor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slmg_hf.music.rhythm import EIGHTH, SIXTEENTH, TICKS

# How common each gap between onsets is, in ticks. The weights only have to rank the readings of a song.
_GAP_WEIGHTS = {2: 0.2, 3: 14, 4: 2.5, 6: 40, 8: 2, 9: 4, 12: 17, 15: 0.8, 16: 0.3, 18: 4.5, 20: 0.2, 21: 0.4}
_GAP_WEIGHTS |= {24: 4, 27: 0.3, 30: 1.5, 33: 0.2, 36: 1.5, 42: 0.8, 48: 1}
_GAPS = np.array(list(_GAP_WEIGHTS))
_SHARES = np.array(list(_GAP_WEIGHTS.values())) / sum(_GAP_WEIGHTS.values())
_TEMPOS = np.geomspace(55, 190, 250)
_USUAL_TEMPO, _TEMPO_PULL = 108, 0.8  # a tempo costs this much for the square of its log-ratio to the usual
_JITTER = 0.022  # seconds: the deviation of an onset from its place
_SHORT_GAP = 1.3  # seconds: a longer gap tells little of the tempo
_STRAY = 1e-3  # the likelihood that every gap has at any tempo, so that one odd gap cannot rule a tempo out
_UNEXPLAINED = 1e-4  # a gap with no likelier reading is just rounded
_LONG_GAP = 7 * SIXTEENTH  # from here on, gaps are rounded to eighths
_SHORTEST_REST = 0.45 * TICKS  # a shorter silence is articulation
_ROUND_UP = 0.2  # of an eighth, added to a note before it is rounded: players let go early
_LAST_GAP = 4 * TICKS  # allowed after the last note


class Rhythm(NamedTuple):
    tempo: float
    starts: list[int]  # ticks
    lengths: list[int]
    fit: float  # the share of short gaps that lie on the grid


def _likelihood(gaps: np.ndarray, tick: np.ndarray | float) -> np.ndarray:
    """[..., gap, reading]: how well each reading explains each gap, if a tick lasts `tick` seconds."""
    return _SHARES * np.exp(-0.5 * ((gaps[:, None] - _GAPS * tick) / _JITTER) ** 2)


def _likeliest_tempo(gaps: np.ndarray) -> float:
    short, counts = np.unique(gaps[gaps < _SHORT_GAP].round(2), return_counts=True)
    evidence = np.log(_likelihood(short, 60 / TICKS / _TEMPOS[:, None, None]).sum(-1) + _STRAY) @ counts
    oddness = _TEMPO_PULL * np.log(_TEMPOS / _USUAL_TEMPO) ** 2
    return _TEMPOS[np.argmax(evidence / max(1, counts.sum()) - oddness)]


def _in_ticks(gaps: np.ndarray, tick: float) -> np.ndarray:
    readings, grid = _likelihood(gaps, tick), np.where(gaps / tick < _LONG_GAP, SIXTEENTH, EIGHTH)
    rounded = np.maximum(SIXTEENTH, grid * np.round(gaps / tick / grid))
    return np.where(readings.max(-1) > _UNEXPLAINED, _GAPS[readings.argmax(-1)], rounded).astype(int)


def _length(held: float, gap: int) -> int:
    """A note's written length, from the ticks for which it was held and those until the next note."""
    if gap <= EIGHTH or gap - held < _SHORTEST_REST:
        return gap
    return min(gap, EIGHTH * max(1, round(held / EIGHTH + _ROUND_UP)))


def find_rhythm(onsets: Sequence[float], held: Sequence[float]) -> Rhythm:
    """Choose the tempo under which the gaps are likeliest, and round them to its grid.

    Gaps are rounded, not onsets, because the beat's phase slips along these files.
    """
    gaps = np.diff(onsets)
    tempo = _likeliest_tempo(gaps)
    tick = 60 / TICKS / tempo
    steps = _in_ticks(gaps, tick)
    on_grid = np.abs(gaps - steps * tick)[gaps < _SHORT_GAP] < 1.5 * _JITTER
    lengths = [
        _length(each / tick, gap) for each, gap in zip(held, [*steps.tolist(), _LAST_GAP], strict=True)
    ]
    fit = float(on_grid.mean()) if len(on_grid) else 0.0
    return Rhythm(round(tempo), [0, *steps.cumsum().tolist()], lengths, fit)
