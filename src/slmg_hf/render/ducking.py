"""Keeping the band out of the way of the words, at the frequencies by which they are told apart.

Chords are always softened there. While the voice sings, the whole band is too, and it comes back between
the lines. That follows the notes and not the voice's sound, so each part and each clip can be ducked alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from slmg_hf.render.sound import RATE, amplitude
from slmg_hf.song import Song

Spans = tuple[tuple[float, float], ...]  # the second at which each starts and ends, in order


class _Dip(NamedTuple):
    hertz: float
    decibels: float
    quality: float  # the lower, the wider


_IN_THE_CHORDS, _UNDER_THE_VOICE = _Dip(1400, -7, 0.45), _Dip(1000, -6, 0.35)
_CONSONANTS = 0.1  # seconds by which a syllable begins before its note
_ATTACK, _RELEASE = 0.15, 0.25  # seconds in which the band gives way, and comes back
_OFFSET = 1e-20  # is added to silence, in which a filter would sink to subnormal numbers and be very slow


def _dipped(sound: np.ndarray, dip: _Dip) -> Iterator[tuple[slice, np.ndarray]]:
    """Each second of the sound through a peaking filter, and where it lies. The whole is never copied."""
    angle, gain = 2 * np.pi * dip.hertz / RATE, amplitude(dip.decibels / 2)
    width, turn = np.sin(angle) / (2 * dip.quality), -2 * np.cos(angle)
    bell = [1 + width * gain, turn, 1 - width * gain], [1 + width / gain, turn, 1 - width / gain]
    state = np.zeros((*sound.shape[:-1], 2))
    for start in range(0, sound.shape[-1], RATE):
        place = slice(start, start + RATE)
        piece, state = lfilter(*bell, sound[..., place] + _OFFSET, zi=state)
        yield place, piece


def softened(sound: np.ndarray, role: str) -> np.ndarray:
    """The sound of a track with that role. One that plays chords is changed in place."""
    if role in ("chords", "pad"):
        for place, piece in _dipped(sound, _IN_THE_CHORDS):
            sound[:, place] = piece
    return sound


def ducked_spans(melody: Song) -> Spans:
    """When the band gives way to a sung melody. It stays down in a rest that is too short to come back in."""
    beat, spans = 60 / melody.tempo, list[tuple[float, float]]()
    for note in melody.notes:
        start = note.start * beat - _CONSONANTS
        if spans and start - spans[-1][1] <= _RELEASE + _ATTACK:
            start, _ = spans.pop()
        spans.append((start, note.end * beat))
    return tuple(spans)


def spans_within(spans: Spans, start: float, seconds: float) -> Spans:
    """Those of a clip, on its own clock. They are cut and rounded, so that equal clips have equal ones."""
    moved = ((first - start, last - start) for first, last in spans)
    return tuple(
        (round(max(first, -_RELEASE), 3), round(min(last, seconds + _ATTACK), 3))
        for first, last in moved
        if first < seconds + _ATTACK and last > -_RELEASE
    )


def duck(sound: np.ndarray, spans: Spans) -> None:
    """Turn a band's sound down in place, smoothly, during the spans."""
    if not spans:
        return
    times = [time for start, end in spans for time in (start - _ATTACK, start, end, end + _RELEASE)]
    depths = [0, 1, 1, 0] * len(spans)
    for place, piece in _dipped(sound, _UNDER_THE_VOICE):
        depth = np.interp((place.start + np.arange(piece.shape[-1])) / RATE, times, depths)
        sound[..., place] += depth * (piece - sound[..., place])
