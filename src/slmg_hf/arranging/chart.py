"""The chart that the players read: the whole performance's chords, tune and passages, in even eighths."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from statistics import median_low
from typing import NamedTuple

from slmg_hf.arranging.arrangement import Passage, PlayedNote
from slmg_hf.arranging.metre import Metre
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import Key
from slmg_hf.song import TIME_TOLERANCE, Note

_SOFTEST, _LOUDEST = 66, 90  # the velocity of an ordinary note, at no energy and at full energy
_SWELL = 0.6  # how much of a rise in energy the bar before it takes up
_LOWEST_HIGH_VOICE = 60  # chords fit under a melody that lies here, and go over a lower one
_CLEARANCE = 6  # semitones from the melody to the middle of a chord
_OVER_A_LOW_VOICE, _HIGHEST_CHORDS = 65, 62  # the middle of the chords over a melody, and at most under one
_HIGH_REGISTER = range(72, 83)


class Change(NamedTuple):
    """A chord, for as long as it holds."""

    chord: ChordSymbol
    start: float
    end: float


@dataclass(frozen=True)
class Chart:
    metre: Metre
    key: Key
    tempo: float
    swings: bool
    changes: Sequence[Change]  # without gaps, from 0 to the end
    sung: Sequence[Note]
    quoted: Sequence[Note]  # from the melody, for the lead to play in the intro and the ending
    passages: Sequence[Passage]
    last_chord: float  # when the band stops keeping time, and holds
    kicks: Sequence[float] = ()  # once the drummer has played

    @property
    def beats_a_minute(self) -> float:
        return self.tempo / self.metre.beat

    def quarters(self, seconds: float) -> float:
        return seconds * self.tempo / 60

    def chord_at(self, time: float) -> ChordSymbol:
        at = bisect_right(self.changes, time + TIME_TOLERANCE, key=lambda change: change.start)
        return self.changes[max(0, at - 1)].chord

    def changes_in(self, start: float, end: float) -> list[Change]:
        """Cut to the time between, and without "N.C."."""
        first = bisect_right(self.changes, start, key=lambda change: change.end)
        after = bisect_left(self.changes, end, key=lambda change: change.start)
        inside = (each for each in self.changes[first:after] if each.chord.root and start < end)
        return [Change(each.chord, max(start, each.start), min(end, each.end)) for each in inside]

    def scale_at(self, time: float) -> set[int]:
        """The chord's pitch classes, and those of the key that do not rub against one from outside it."""
        tones, scale = set(self.chord_at(time).pitch_classes), set(self.key.scale)
        return tones | {step for step in scale if not any(rubs(step, tone) for tone in tones - scale)}

    def energy_at(self, time: float) -> float:
        at = bisect_right(self.passages, time, key=lambda passage: passage.start)
        return self.passages[max(0, at - 1)].energy

    def swell_at(self, time: float) -> float:
        """The velocity that a note gains in the bar before a louder passage."""
        bar = self.metre.bar
        rise = max(0, self.energy_at(time + bar) - self.energy_at(time))
        return _SWELL * rise * (_LOUDEST - _SOFTEST) * (time % bar) / bar

    def middle_register(self, passage: Passage) -> int:
        """The pitch round which chords leave the singer room."""
        if median_low(note.pitch for note in self.sung) < _LOWEST_HIGH_VOICE:
            return _OVER_A_LOW_VOICE
        return min(_HIGHEST_CHORDS, median_low(self._pitches_in(passage)) - _CLEARANCE)

    def high_register(self, passage: Passage) -> int:
        """The pitch round which a line floats over the singer."""
        over = max(self._pitches_in(passage)) + _CLEARANCE
        return min(max(over, _HIGH_REGISTER[0]), _HIGH_REGISTER[-1])

    def _pitches_in(self, passage: Passage) -> list[int]:
        """Those that are sung there, or else in the whole song."""
        first, after = (
            bisect_left(self.sung, time, key=lambda note: note.start) for time in (passage.start, passage.end)
        )
        return [note.pitch for note in self.sung[first:after] or self.sung]


Way = Callable[[Chart, Passage, Random], list[PlayedNote]]  # a way of playing a passage, such as strumming


def rubs(pitch: int, other: int) -> bool:
    """Whether they are a semitone apart, in whatever octaves."""
    return (pitch - other) % 12 in (1, 11)


def nearest(pitch_classes: Sequence[int] | set[int], pitch: float) -> int:
    """The pitch of one of those classes that is nearest, or of two the lower."""
    octaves = (each + 12 * round((pitch - each) / 12) for each in pitch_classes)
    return min(octaves, key=lambda each: (abs(each - pitch), each))


def next_pitch(pitch_classes: Sequence[int] | set[int], pitch: int, direction: int) -> int:
    """The first pitch of one of those classes above (1) or below (-1)."""
    return next(each for n in range(1, 13) if (each := pitch + n * direction) % 12 in pitch_classes)


def velocity(energy: float, accent: float = 1) -> int:
    return round(accent * (_SOFTEST + energy * (_LOUDEST - _SOFTEST)))
