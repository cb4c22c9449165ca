"""Syllables on a line's notes. If their number has changed, the line bends as little as it can.

A syllable can start on a note, inside one (which splits it), or in a rest beside one (which adds a note at
its pitch). A note that starts no syllable continues the one before. The cheapest choice of starts wins.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.music.lines import syllable_starts, with_lines
from slmg_hf.music.rhythm import DOWNBEAT, ON_A_BEAT, beat_strength, to_ticks
from slmg_hf.song import TIME_TOLERANCE, Note, Song

_SIXTEENTH, _EIGHTH, _QUARTER = 0.25, 0.5, 1.0  # in quarter notes
_PUSHED = 0.5  # the `beat_strength` that a note loses by coming just ahead of its beat
_HEARD_ON_A_BEAT = ON_A_BEAT - _PUSHED
_LONGEST_SPLIT = 8  # quarter notes of a long note in which syllables may start
_MOST_STARTS = 600  # that are weighed for one line
_COMFORTABLE = 0.3  # seconds for a syllable

# What each liberty costs.
_NEW_NOTE = 2.0
_WEAK_START = 0.1  # of a new note, for each level of `beat_strength` that it lacks
_HURRY = 1.2  # for each halving of a new syllable's time below the comfortable
_ODD_SIXTEENTH, _SWUNG_SIXTEENTH = 0.5, 2.0  # a new note starts between two eighths
_SLUR = 1.0  # a note loses its syllable, and continues the one before
_FILLED_REST = 2.0  # for each quarter note of a rest that a word is held across
_DROPPED_NOTE = 1.1  # from the start of the line
_MOVED_WORD = 0.8  # a syllable that was not changed leaves its note
_MISPLACED_IN_WORD, _MISPLACED_BETWEEN_WORDS = 3.0, 0.8  # a stress is on the weaker of two neighbouring notes
_STRESS_OFF_THE_BEAT = 0.4


@dataclass(frozen=True)
class LineSyllable:
    text: str
    sounds: str
    is_stressed: bool
    word: int  # counts through the line
    note: int | None = None  # of the line, that it was sung on before the change


class Leeway(NamedTuple):
    """The quarter notes of silence before and after a line that its notes may take."""

    before: float
    after: float


class _Start(NamedTuple):
    """A place where a syllable can start."""

    time: float
    end: float  # at the latest
    note: int  # whose pitch it has
    is_new: bool


def _leeway(song: Song, lines: Sequence[Sequence[Note]], at: int, rivals: Collection[int]) -> Leeway:
    """A line stays within its bars, and leaves a breath between itself and its neighbours.

    `rivals` are lines that are about to grow too, so only half of the rest beside one of them may be taken.
    """
    start, end, bar = lines[at][0].start, lines[at][-1].end, song.bar_length
    before = start - math.floor(start / bar + TIME_TOLERANCE) * bar
    after = math.ceil(end / bar - TIME_TOLERANCE) * bar - end
    if at > 0:
        rest = start - lines[at - 1][-1].end - _SIXTEENTH
        before = min(before, rest / 2 if at - 1 in rivals else rest)
    if at + 1 < len(lines):
        rest = lines[at + 1][0].start - end - _EIGHTH
        after = min(after, rest / 2 if at + 1 in rivals else rest)
    return Leeway(max(0.0, before), max(0.0, after))


def with_fitted_lines(
    song: Song, syllables: Mapping[int, Sequence[LineSyllable]], texts: Mapping[int, str]
) -> Song:
    """The song with other syllables and texts for some lines.

    Lines with the same text get the same leeway, so that a chorus bends alike each time. Each text then
    takes only what the texts before it have left of the rests.
    """
    lines, places = song.lines, defaultdict(list)
    for at, text in texts.items():
        places[text].append(at)
    for alike in places.values():
        befores, afters = zip(*(_leeway(song, lines, at, alike) for at in alike), strict=True)
        leeway = Leeway(min(befores), min(afters))
        for at in alike:
            with naming(f"line {at + 1}"):
                lines[at] = fitted(lines[at], syllables[at], song, leeway)
    return with_lines(song, {at: lines[at] for at in texts}, texts)


def fitted(line: Sequence[Note], syllables: Sequence[LineSyllable], song: Song, leeway: Leeway) -> list[Note]:
    """The line with these syllables. If it had as many, every note stays as it is."""
    old_starts = syllable_starts(line)
    if len(syllables) == len(old_starts):
        return with_syllables(line, dict(zip(old_starts, syllables, strict=True)))
    starts = sorted(_starts(line, leeway))
    if len(starts) > _MOST_STARTS:
        raise SlmgError(f"is too long to bend: give it {len(old_starts)} syllables, not {len(syllables)}")
    if len(syllables) > len(starts):
        raise SlmgError(f"has room for {len(starts)} syllables at most, not {len(syllables)}")
    chosen = _cheapest(_Costs(line, starts, song), syllables)
    return _bent(line, starts, dict(zip(chosen, syllables, strict=True)))


def with_syllables(notes: Sequence[Note], syllables: dict[int, LineSyllable]) -> list[Note]:
    """The same notes with other words. `syllables` are by the notes that they start on."""
    sung, word = [], syllables[min(syllables)].word
    for at, note in enumerate(notes):
        syllable = syllables.get(at, LineSyllable("", "", False, word))
        word = syllable.word
        sung.append(replace(note, syllable=syllable.text, sounds=syllable.sounds, word=word))
    return sung


def _sixteenths(start: float, end: float) -> list[float]:
    """Those from `start` on that have a sixteenth's time before `end`."""
    first, last = (
        math.ceil(start / _SIXTEENTH - TIME_TOLERANCE),
        math.floor(end / _SIXTEENTH + TIME_TOLERANCE),
    )
    return [step * _SIXTEENTH for step in range(first, last)]


def _starts(line: Sequence[Note], leeway: Leeway) -> Iterator[_Start]:
    """Every place for a syllable: in the rest before each note, on it and inside it, and after the last."""
    silent_from = line[0].start - leeway.before
    for at, note in enumerate(line):
        for time in _sixteenths(max(silent_from, note.start - 2 * _QUARTER), note.start):
            yield _Start(time, note.start, at, True)
        yield _Start(note.start, note.end, at, False)
        inside = _sixteenths(note.start + _SIXTEENTH, min(note.end, note.start + _LONGEST_SPLIT))
        if not inside and note.duration > _SIXTEENTH + TIME_TOLERANCE:  # such as a triplet's eighth
            inside = [note.start + note.duration / 2]
        yield from (_Start(time, note.end, at, True) for time in inside)
        silent_from = note.end
    latest = silent_from + min(leeway.after, 2 * _QUARTER)
    for time in _sixteenths(silent_from, latest):
        yield _Start(time, min(latest, time + _QUARTER), len(line) - 1, True)


def _strength(start: _Start, meter: tuple[int, int]) -> float:
    """A note that is held over from just before a beat is heard as on it, and a little weaker."""
    own = beat_strength(to_ticks(round(start.time / _SIXTEENTH) * _SIXTEENTH), meter)
    next_eighth = (start.time // _EIGHTH + 1) * _EIGHTH
    is_pushed = not start.is_new and own < _HEARD_ON_A_BEAT and start.end > next_eighth + _SIXTEENTH / 2
    return max(own, beat_strength(to_ticks(next_eighth), meter) - _PUSHED) if is_pushed else own


def _hurry(quarters: np.ndarray, tempo: float) -> np.ndarray:
    """What it costs to sing a new syllable in so little time."""
    seconds = np.maximum(quarters, TIME_TOLERANCE) * 60 / tempo
    return _HURRY * np.log2(_COMFORTABLE / seconds).clip(0)


class _Costs:
    """Of singing a syllable from each start. Vectors are [starts], and matrices [this start, the next]."""

    def __init__(self, line: Sequence[Note], starts: Sequence[_Start], song: Song) -> None:
        times, ends, self._notes, is_new = map(np.array, zip(*starts, strict=True))
        self._is_old = ~is_new
        self._strengths = strengths = np.array([_strength(start, song.meter) for start in starts])
        self._rises = np.sign(strengths[None, :] - strengths[:, None])
        sounding_until = np.array([-np.inf, *np.maximum.accumulate(np.where(is_new, -np.inf, ends))[:-1]])
        self._rests_before = np.where(np.isfinite(sounding_until), times - sounding_until, 0).clip(0)

        self._adding = is_new * (_NEW_NOTE + _WEAK_START * (DOWNBEAT - strengths))
        self._adding += (_SWUNG_SIXTEENTH if song.swing else _ODD_SIXTEENTH) * (is_new & (strengths == 0))

        # A step from one syllable to the next slurs the notes that it passes over, and may be hurried.
        had_syllable = ~is_new & np.isin(self._notes, syllable_starts(line))
        slurring = had_syllable * (_SLUR + _FILLED_REST * self._rests_before)
        slurred_so_far = np.cumsum(slurring)
        gaps = times[None, :] - times[:, None]
        self._steps = (slurred_so_far - slurring)[None, :] - slurred_so_far[:, None]
        self._steps += _hurry(gaps, song.tempo) * (~had_syllable[:, None] | ~had_syllable[None, :])
        self._steps[gaps <= 0] = np.inf

        # The first syllable drops the notes before it, and the last one slurs those after it.
        self.opening = _DROPPED_NOTE * (np.cumsum(self._is_old) - self._is_old)
        self.opening[is_new & (times > line[0].start)] = np.inf
        self.closing = slurred_so_far[-1] - slurred_so_far + is_new * _hurry(ends - times, song.tempo)
        self.closing[times < line[0].start] = np.inf  # or the tune itself would be left with no words

    def _stays(self, syllable: LineSyllable) -> np.ndarray:
        """Where it was sung before. That costs nothing, however badly it sat: nobody asked to change it."""
        return self._is_old & (self._notes == syllable.note)

    def of_syllable(self, syllable: LineSyllable) -> np.ndarray:
        is_off_the_beat = syllable.is_stressed & (self._strengths < _HEARD_ON_A_BEAT)
        moving = _MOVED_WORD * (syllable.note is not None)
        return (self._adding + _STRESS_OFF_THE_BEAT * is_off_the_beat + moving) * ~self._stays(syllable)

    def of_step(self, before: LineSyllable, syllable: LineSyllable) -> np.ndarray:
        in_word = before.word == syllable.word
        is_misplaced = self._rises * (syllable.is_stressed - before.is_stressed) < 0
        joining = is_misplaced * (_MISPLACED_IN_WORD if in_word else _MISPLACED_BETWEEN_WORDS)
        joining += _FILLED_REST * self._rests_before * in_word
        return self._steps + joining * ~np.outer(self._stays(before), self._stays(syllable))


def _cheapest(costs: _Costs, syllables: Sequence[LineSyllable]) -> list[int]:
    """The start that each syllable takes, by Viterbi's algorithm."""
    totals, trail = costs.of_syllable(syllables[0]) + costs.opening, []
    for before, syllable in pairwise(syllables):
        paths = totals[:, None] + costs.of_step(before, syllable)
        trail.append(paths.argmin(0))
        totals = paths.min(0) + costs.of_syllable(syllable)
    chosen = [int((totals + costs.closing).argmin())]
    for best_before in reversed(trail):
        chosen.append(int(best_before[chosen[-1]]))
    return chosen[::-1]


def _bent(line: Sequence[Note], starts: Sequence[_Start], syllables: dict[int, LineSyllable]) -> list[Note]:
    """The line with its notes split, added, slurred or tied. `syllables` are by their places in `starts`."""
    notes: list[Note] = []
    had_syllable, first = set(syllable_starts(line)), min(syllables)
    for at, start in enumerate(starts[first:], first):
        syllable, old = syllables.get(at), line[start.note]
        if start.is_new and not syllable:
            continue
        note = replace(old, start=start.time, duration=start.end - start.time) if start.is_new else old
        if syllable:
            note = replace(note, syllable=syllable.text, sounds=syllable.sounds, word=syllable.word)
            has_changed = start.is_new or syllable.note != start.note
        else:
            note = replace(note, syllable="", sounds="", word=notes[-1].word)
            has_changed = start.note in had_syllable
        if notes:
            last = notes[-1]
            if not syllable and has_changed and note.pitch == last.pitch:  # a tie, and no slur
                notes[-1] = replace(last, duration=note.end - last.start)
                continue
            is_held = has_changed and note.word == last.word and note.start > last.end + TIME_TOLERANCE
            if is_held or note.start < last.end - TIME_TOLERANCE:
                notes[-1] = replace(last, duration=note.start - last.start)
        notes.append(note)
    return notes
