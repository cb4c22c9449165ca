"""A metre as a band counts it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from slmg_hf.music.rhythm import MID_BAR, beat_strength, to_ticks
from slmg_hf.song import TIME_TOLERANCE, bar_length


@dataclass(frozen=True)
class Metre:
    """Lengths and times are in quarter notes."""

    signature: tuple[int, int]
    bar: float
    beat: float
    is_compound: bool  # a beat divides in three

    @classmethod
    def of(cls, signature: tuple[int, int]) -> "Metre":
        count, unit = signature
        is_compound = unit >= 8 and count % 3 == 0
        is_in_halves = unit <= 2 and signature != (2, 2)  # cut time is played as 4/4
        beat = 3 * 4 / unit if is_compound else 2 if is_in_halves else 1
        return cls(signature, bar_length(signature), beat, is_compound)

    @property
    def beats(self) -> float:
        """In a bar. 7/8 has three and a half."""
        return self.bar / self.beat

    @property
    def is_in_threes(self) -> bool:
        """Whether the beats go in threes, as in 3/4, 6/4, 9/8 and the first part of 5/4."""
        return self.beats % 3 == 0 or self.beats in (2.5, 5)

    @property
    def pulse(self) -> float:
        """The beat's main division: an eighth note in 4/4 and in 6/8."""
        return self.beat / (3 if self.is_compound else 2)

    def is_strong(self, time: float) -> bool:
        return beat_strength(to_ticks(time), self.signature) >= MID_BAR

    def bar_before(self, time: float) -> float:
        """The bar line at `time`, or the last before it."""
        return math.floor(time / self.bar + TIME_TOLERANCE) * self.bar

    def bar_after(self, time: float) -> float:
        """The bar line at `time`, or the first after it."""
        return math.ceil(time / self.bar - TIME_TOLERANCE) * self.bar

    def bars(self, start: float, end: float) -> list[float]:
        """The start of each bar that has some of the time between."""
        first, after = round(self.bar_before(start) / self.bar), round(self.bar_after(end) / self.bar)
        return [number * self.bar for number in range(first, after)]

    def every(self, step: float, start: float, end: float) -> list[float]:
        """The times from `start` until `end` that lie a whole number of steps into their bars."""
        times = (bar + n * step for bar in self.bars(start, end) for n in range(math.ceil(self.bar / step)))
        return [time for time in times if start <= time < end]

    def rounds(self, beats: int, start: float, end: float) -> Iterator[tuple[float, float, float]]:
        """Each time that a pattern of so many beats is played between `start` and `end`.

        It is given as the time of the pattern's first beat, and the start and end of the part that is heard.
        Short bars share a round, as two of 2/4 do one of four beats. Otherwise each bar begins a new one.
        """
        length = beats * self.beat
        period = length if length % self.bar == 0 else self.bar
        origin = self.bar_before(start)
        for number in range(math.ceil((end - origin) / period)):
            first, limit = origin + number * period, min(end, origin + (number + 1) * period)
            for each in range(math.ceil(period / length)):
                zero = first + each * length
                if max(start, zero) < min(limit, zero + length):
                    yield zero, max(start, zero), min(limit, zero + length)
