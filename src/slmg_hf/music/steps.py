"""A melody as the models count it: for each note a gap, a rest and a pitch."""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from slmg_hf.music.key import Key
from slmg_hf.music.rhythm import EIGHTH, TICKS, bar_ticks, to_ticks
from slmg_hf.song import Song

LONG_GAP = 3 * TICKS  # from here on, gaps count in eighth notes
SPANS = (0, 2, 3, 4, 6, 8, 9, 12, 15, 16, 18, 21, 24, 27, 30, 33, *range(LONG_GAP, 8 * TICKS + 1, EIGHTH))
PITCHES = tuple(range(-14, 26))

# Each tick of a bar has an id, and these are the ids of each metre's first tick. 0 is an unknown place.
METERS = {(4, 4): 1, (3, 4): 49, (6, 8): 85}
BAR_PLACES = 121
_FELT_AS = {(2, 2): (4, 4), (2, 4): (4, 4), (12, 8): (6, 8), (3, 8): (6, 8)}
_IN_HALF_NOTES = {(4, 2): (4, 4), (3, 2): (3, 4), (6, 4): (6, 8)}

_SPANS = np.array(SPANS)
# For each number of ticks, its index in SPANS. A short time takes the nearest span. A long one is rounded up,
# since the search moves the note after a long gap back onto an eighth.
_SPAN_OF_TICKS = np.array(
    [
        0,
        *(1 + np.abs(_SPANS[1:] - ticks).argmin() for ticks in range(1, LONG_GAP)),
        *_SPANS.searchsorted(range(LONG_GAP, SPANS[-1] + 1)),
    ]
)


_FURTHEST = 512  # semitones from home: more than a MIDI pitch and two leaps can add up to


def _nearest_in_range(pitch: int) -> int:
    return min(PITCHES[(pitch - PITCHES[0]) % 12 :: 12], key=lambda each: abs(each - pitch))


_INDEX_OF_PITCH = np.array([_nearest_in_range(each) for each in range(-_FURTHEST, _FURTHEST)]) - PITCHES[0]


class Step(NamedTuple):
    gap: int  # ticks since the last note began
    rest: int  # how many of them were silent
    pitch: int  # semitones above `home`


def felt_meter(meter: tuple[int, int]) -> tuple[int, int]:
    """The metre that the models count in: two bars of 2/4 are one of 4/4 to them."""
    return _FELT_AS.get(meter) or _IN_HALF_NOTES.get(meter, meter)


def note_scale(meter: tuple[int, int]) -> float:
    """What the lengths of the notes are multiplied by in the felt metre."""
    return 0.5 if meter in _IN_HALF_NOTES else 1


def home(key: Key, pitches: Sequence[int]) -> int:
    """The tonic of the key's relative major, at or below the middle pitch.

    A minor key counts from it too, so that the two modes share what is learnt about their scale.
    """
    middle = median_low(pitches)
    return middle - (middle - Key(key.fifths).tonic) % 12


def span_indices(ticks: np.ndarray) -> np.ndarray:
    """Where in SPANS these lengths of time are."""
    return _SPAN_OF_TICKS.take(ticks, mode="clip")


def pitch_indices(pitches: np.ndarray) -> np.ndarray:
    """Where in PITCHES these are. One that lies outside is moved in by octaves."""
    return _INDEX_OF_PITCH[pitches + _FURTHEST]


def step_indices(
    gaps: np.ndarray, rests: np.ndarray, pitches: np.ndarray, bar: np.ndarray | int
) -> np.ndarray:
    """[notes, 3]: indices into SPANS, SPANS and PITCHES. The whole bars of an interlude are left out."""
    skipped = np.maximum(0, -((SPANS[-1] - gaps) // bar)) * bar
    gap_indices = span_indices(gaps - skipped)
    silent = np.minimum(rests - skipped, _SPANS[gap_indices] - SPANS[1]).clip(min=0)
    return np.stack([gap_indices, _SPANS.searchsorted(silent, "right") - 1, pitch_indices(pitches)], -1)


def to_steps(song: Song) -> list[Step]:
    """A step for each of a song's notes. The first has no gap."""
    scale, pitches = note_scale(song.meter), [note.pitch for note in song.notes]
    starts = np.array([to_ticks(note.start * scale) for note in song.notes])
    ends = np.array([to_ticks(note.end * scale) for note in song.notes])
    indices = step_indices(
        np.diff(starts, prepend=starts[0]),
        starts - np.append(starts[0], ends[:-1]),
        np.array(pitches) - home(Key.parse(song.key), pitches),
        bar_ticks(felt_meter(song.meter)),
    )
    return [Step(SPANS[gap], SPANS[rest], PITCHES[pitch]) for gap, rest, pitch in indices.tolist()]
