"""A pause between verses that puts the rest of a file off its beat, as a written-out fermata does."""

from bisect import bisect_right
from collections.abc import Sequence

from slmg_hf.formats.midi.header import Clock
from slmg_hf.formats.reading import Sung
from slmg_hf.song import bar_length

_OPENING, _COMPARED = 5, 16  # notes by which a passage is looked up, and by which it is known again
_ALIKE = 0.75  # of those notes: a verse has its own rhythm here and there
_SHORTEST_REST, _TOLERANCE, _OFF_THE_BEAT = 0.1, 0.04, 0.15  # quarter notes
_GRID = 24  # places in a quarter note


def without_slips(line: Sequence[Sung], meter: tuple[int, int], clock: Clock, notices: list[str]) -> Clock:
    """The clock, with each passage that returns off the beat put where it first stood in the bar.

    Only a return counts, since a new passage may be syncopated.
    """
    bar = bar_length(meter)
    beat = bar / meter[0] * (3 if meter[0] % 3 == 0 and meter[1] >= 8 else 1)
    times, pitches = [clock(note.start) for note in line], [note.pitch for note in line]
    firsts: dict[tuple[int, ...], int] = {}
    delays = {-1.0: 0.0}  # by the file's time from which each holds
    placed: list[float] = []  # each note's new time
    delay = 0.0
    for at, note in enumerate(line):
        first = firsts.setdefault(tuple(pitches[at : at + _OPENING]), at)
        rest = note.start - line[at - 1].start - line[at - 1].duration if at else 0
        if rest >= _SHORTEST_REST and first + _COMPARED <= at <= len(line) - _COMPARED:
            late = (times[at] + delay - placed[first]) % bar
            is_off_beat = (
                min(late % min(1, beat), -late % min(1, beat), late % beat, -late % beat) > _OFF_THE_BEAT
            )
            if is_off_beat and _is_return(times, pitches, first, at):
                delay += -late if late <= rest + _TOLERANCE else bar - late  # cut the pause, or fill the bar
                delays[note.start - _SHORTEST_REST / 2] = delay
        placed.append(times[at] + delay)
    if len(delays) > 1:
        notices.append(f"changed {len(delays) - 1} of the pauses, after which the tune was off the beat")
    starts, amounts = list(delays), list(delays.values())
    return lambda time: clock(time) + amounts[bisect_right(starts, time) - 1]


def _is_return(times: Sequence[float], pitches: Sequence[int], first: int, again: int) -> bool:
    def shape(start: int, count: int) -> set[tuple[int, int]]:
        places = range(start, min(len(times), start + count))
        return {(round((times[at] - times[start]) * _GRID), pitches[at]) for at in places}

    return len(shape(again, _COMPARED) & shape(first, 2 * _COMPARED)) >= _ALIKE * _COMPARED
