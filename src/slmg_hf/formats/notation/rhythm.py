"""Dividing a bar into the note values and triplets that a musician expects to read. Times are in ticks."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

QUARTER = 96  # ticks
FINEST = 2  # a triplet 128th note, on whose grid every written time lies
SHORTEST = 3  # a plain 128th note
_WHOLE = 4 * QUARTER
_PLAIN = [_WHOLE >> halvings for halvings in range(8)]
_VALUES = sorted(_PLAIN + [value * 3 // 2 for value in _PLAIN[:-1]], reverse=True)


def is_dotted(value: int) -> bool:
    return value not in _PLAIN


def bar_ticks(meter: tuple[int, int]) -> int:
    return meter[0] * _WHOLE // meter[1]


def beat_ticks(meter: tuple[int, int]) -> int:
    """The length of a beat: 6/8 has two, and so has 2/4. No beat is longer than a dotted quarter."""
    beats, unit = meter
    return min(QUARTER, _WHOLE // unit) * (3 if beats % 3 == 0 and unit >= 8 else 1)


def find_triplets(cuts: Sequence[int], meter: tuple[int, int]) -> list[range]:
    """The spans of a bar that must be written as triplets, for something to begin at each of `cuts`."""
    triplets: list[range] = []
    start, end = 0, bar_ticks(meter)
    longest = _WHOLE if meter[1] <= 4 else _WHOLE // meter[1]
    while start < end:
        length = next(value for value in _PLAIN if value <= min(longest, end - start))
        triplets += _triplets_in(range(start, start + length), cuts)
        start += length
    return triplets


def _triplets_in(span: range, cuts: Sequence[int]) -> Iterator[range]:
    inside = [cut - span.start for cut in cuts if span.start < cut < span.stop]
    if all(cut % SHORTEST == 0 for cut in inside):
        return
    half = len(span) // 2
    in_thirds = all(cut % (len(span) // 3) == 0 for cut in inside)
    if in_thirds or (len(span) <= QUARTER and half not in inside):
        yield span
    else:
        yield from _triplets_in(span[:half], cuts)
        yield from _triplets_in(span[half:], cuts)


def triplet_values(length: int) -> Iterator[int]:
    """The written values that last `length` inside a triplet."""
    left = length * 3 // 2
    while left:
        value = next(value for value in _VALUES if value <= left)
        yield value
        left -= value


def plain_values(start: int, end: int, meter: tuple[int, int], is_rest: bool) -> Iterator[int]:
    """The values that fill a bar from `start` to `end`, and leave its beats plain to see."""
    while start < end:
        value = next(v for v in _VALUES if v <= end - start and _reads_well(start, v, meter, is_rest))
        yield value
        start += value


def _reads_well(start: int, value: int, meter: tuple[int, int], is_rest: bool) -> bool:
    beat, bar = beat_ticks(meter), bar_ticks(meter)
    if start % beat + value <= beat:
        return True
    if is_rest or is_dotted(beat):
        return start % beat == value % beat == 0 and (start % value == 0 or not is_rest)
    if start % beat == value % beat == 0:
        return True
    middles = range(0, bar + 1, 2 * beat if bar % (4 * beat) == 0 else bar)
    hides_middle = any(start < after < start + value for _, after in pairwise(middles))
    return start % (beat // 2) == value % (beat // 2) == 0 and not hides_middle
