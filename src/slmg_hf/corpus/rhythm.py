"""Turn times in seconds into note values. The files have no tempo, and their own note values are poor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slmg_hf.music.rhythm import TICKS

# How common each gap between onsets is, in ticks. The weights only have to rank the readings of a song.
_GAP_WEIGHTS = {2: 0.2, 3: 14, 4: 2.5, 6: 40, 8: 2, 9: 4, 12: 17, 15: 0.8, 16: 0.3, 18: 4.5, 20: 0.2, 21: 0.4}
_GAP_WEIGHTS |= {24: 4, 27: 0.3, 30: 1.5, 33: 0.2, 36: 1.5, 42: 0.8, 48: 1}
_GAPS = np.array(list(_GAP_WEIGHTS))
_SHARES = np.array(list(_GAP_WEIGHTS.values())) / sum(_GAP_WEIGHTS.values())
_TEMPOS = np.geomspace(55, 190, 250)
_JITTER = 0.022  # seconds


class Rhythm(NamedTuple):
    tempo: float
    starts: list[int]  # ticks
    lengths: list[int]
    fit: float  # the share of short gaps that lie on the grid


def _likelihood(gaps: np.ndarray, tick: np.ndarray | float) -> np.ndarray:
    """[..., gap, reading]: how well each reading explains each gap, if a tick lasts `tick` seconds."""
    return _SHARES * np.exp(-0.5 * ((gaps[:, None] - _GAPS * tick) / _JITTER) ** 2)


def find_rhythm(onsets: Sequence[float], held: Sequence[float]) -> Rhythm:
    """Choose the tempo under which the gaps are likeliest, and round them to its grid.

    Gaps are rounded, not onsets, because the beat's phase slips along these files.
    """
    gaps = np.diff(onsets)
    short, counts = np.unique(gaps[gaps < 1.3].round(2), return_counts=True)
    evidence = np.log(_likelihood(short, 60 / TICKS / _TEMPOS[:, None, None]).sum(-1) + 1e-3) @ counts
    tempo = _TEMPOS[np.argmax(evidence / max(1, counts.sum()) - 0.8 * np.log(_TEMPOS / 108) ** 2)]
    tick = 60 / TICKS / tempo
    readings = _likelihood(gaps, tick)
    rounded = np.where(gaps / tick < 21, 3 * np.round(gaps / tick / 3), 6 * np.round(gaps / tick / 6))
    steps = np.where(readings.max(-1) > 1e-4, _GAPS[readings.argmax(-1)], np.maximum(3, rounded)).astype(int)
    on_grid = np.abs(gaps - steps * tick)[gaps < 1.3] < 1.5 * _JITTER
    lengths = []
    for seconds, gap in zip(held, [*steps.tolist(), 4 * TICKS], strict=True):
        length = seconds / tick
        legato = (
            gap <= TICKS / 2 or gap - length < 0.45 * TICKS
        )  # a short silence is articulation, not a rest
        lengths.append(gap if legato else min(gap, 6 * max(1, round(length / 6 + 0.2))))
    return Rhythm(
        round(tempo), [0, *steps.cumsum().tolist()], lengths, float(on_grid.mean()) if len(on_grid) else 0.0
    )
