"""The bass: it lands on each chord's lowest note, and finds a way to the next."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from slmg_hf.arranging.arrangement import Passage, PlayedNote
from slmg_hf.arranging.chart import Change, Chart, nearest, next_pitch, velocity
from slmg_hf.arranging.voicings import fifth_over

_LOWEST = 28  # the open E string
_HOME = 37  # the pitch to which a bass line keeps returning
_HIGHEST = 52  # of a walking line
_LEGATO = 0.92  # of the time until the next note
_ON_A_CHANGE, _PASSING = 1.1, 0.92  # accents
_TOGETHER = 0.15  # beats: a kick so near a change of chord is the change's own
_CHROMATIC = 0.5  # how often a walk comes to a chord by a semitone
_BY_STEP = 0.6  # how often it takes a scale's step on a weak beat

Rhythm = Callable[[Chart, Change], list[float]]  # when the bass plays under a chord, besides on its start


def on_changes(chart: Chart, change: Change) -> list[float]:
    return []


def on_bars(chart: Chart, change: Change) -> list[float]:
    return chart.metre.every(chart.metre.bar, change.start, change.end)


def on_beats(chart: Chart, change: Change) -> list[float]:
    return chart.metre.every(chart.metre.beat, change.start, change.end)


def on_strong_beats(chart: Chart, change: Change) -> list[float]:
    return list(filter(chart.metre.is_strong, on_beats(chart, change)))


def on_pulses(chart: Chart, change: Change) -> list[float]:
    return chart.metre.every(chart.metre.pulse, change.start, change.end)


def with_the_kick(chart: Chart, change: Change) -> list[float]:
    """Without a drummer, on the strong beats."""
    near = _TOGETHER * chart.metre.beat
    kicks = chart.kicks[
        bisect_left(chart.kicks, change.start - near) : bisect_left(chart.kicks, change.end - near)
    ]
    return list(kicks) or on_strong_beats(chart, change)


def _root(chart: Chart, time: float, before: int) -> int | None:
    """The bass note of the chord at that time, between the note before and home."""
    tone = chart.chord_at(time).bass_class
    if tone is None:
        return None
    pitch = nearest([tone], (before + _HOME) / 2)
    return pitch + 12 * (pitch < _LOWEST)


def _approach(chart: Chart, time: float, pitch: int, goal: int) -> int:
    """A passing note, one step of the scale from `goal`.

    It lies on the side that the line comes from. If the line is on that note already, it lies on the other.
    """
    side = 1 if pitch > goal or goal <= _LOWEST + 1 else -1
    step = next_pitch(chart.scale_at(time), goal, side)
    return next_pitch(chart.scale_at(time), goal, -side) if step == pitch and goal > _LOWEST + 2 else step


def _played(line: dict[float, int], change: Change, energy: float) -> list[PlayedNote]:
    times = sorted(line)
    return [
        PlayedNote(
            line[time], time, _LEGATO * (end - time), velocity(energy, _PASSING if at else _ON_A_CHANGE)
        )
        for at, (time, end) in enumerate(zip(times, [*times[1:], change.end], strict=True))
    ]


@dataclass(frozen=True)
class Roots:
    """A bass line on the root of each chord."""

    rhythm: Rhythm
    approaches: float = 0  # how often a passing note leads to the next chord
    alternates: bool = False  # between the root and the fifth

    def __call__(self, chart: Chart, passage: Passage, rng: Random) -> list[PlayedNote]:
        metre, notes, root = chart.metre, [], _HOME
        for change in chart.changes_in(passage.start, passage.end):
            root = _root(chart, change.start, root) or root
            fifth = fifth_over(change.chord, root)
            fifth -= 12 * (fifth - 12 >= _LOWEST)
            later = [
                time for time in self.rhythm(chart, change) if time > change.start + _TOGETHER * metre.beat
            ]
            line = {
                time: fifth if self.alternates and at % 2 else root
                for at, time in enumerate([change.start, *later])
            }
            goal = _root(chart, change.end, root)  # the next chord's root, to which a passing note may lead
            time = change.end - (metre.beat if self.alternates and not metre.is_compound else metre.pulse)
            is_free = time - change.start >= metre.beat and not metre.is_strong(time)
            if goal and (goal - root) % 12 and is_free and rng.random() < self.approaches:
                time = next((each for each in later if abs(each - time) < _TOGETHER * metre.beat), time)
                line = {each: pitch for each, pitch in line.items() if each < time}
                line[time] = _approach(chart, time, line[max(line)], goal)
            notes += _played(line, change, passage.energy)
        return notes


def walking(chart: Chart, passage: Passage, rng: Random) -> list[PlayedNote]:
    """A note on every beat: the chord's on the strong ones, and a neighbour of the next root on the last."""
    notes, pitch, direction = [], _HOME, 1
    for change in chart.changes_in(passage.start, passage.end):
        pitch = nearest([change.chord.bass_class or 0], min(max(pitch, _LOWEST + 6), _HIGHEST - 6))
        line = {change.start: pitch}
        times = [time for time in on_beats(chart, change) if time > change.start]
        for time in times:
            is_weak, following = not chart.metre.is_strong(time), chart.chord_at(change.end).bass_class
            if is_weak and time == times[-1] and following is not None:
                goal = nearest([following], min(max(pitch, _LOWEST + 7), _HIGHEST - 7))
                semitone = goal + (1 if pitch > goal else -1)
                is_chromatic = semitone != pitch and rng.random() < _CHROMATIC
                pitch = semitone if is_chromatic else _approach(chart, time, pitch, goal)
            else:
                tones = (
                    chart.scale_at(time)
                    if is_weak and rng.random() < _BY_STEP
                    else set(change.chord.pitch_classes)
                )
                if not _LOWEST <= next_pitch(tones, pitch, direction) <= _HIGHEST:
                    direction = -direction
                pitch = next_pitch(tones, pitch, direction)
            line[time] = pitch
        direction = 1 if pitch < _HOME else -1 if pitch > _HOME + 7 else rng.choice((1, -1))
        notes += _played(line, change, passage.energy)
    return notes
