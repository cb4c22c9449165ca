"""Played bars to sung events: their times, ties and melismas."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from slmg_hf.formats.notation.score import Bar, WrittenSyllable
from slmg_hf.formats.notation.verses import PlayedBar
from slmg_hf.formats.reading import Sung
from slmg_hf.song import bar_length

_GRID = 40_320  # parts of a quarter note: every usual note value and tuplet is a whole number of them
_NEAR = 0.004  # quarter notes; programs round the lengths of tuplets
_LONGEST_MELISMA = 12  # notes, where no hyphen or extender shows it
_LONGEST_ROW = 11  # syllables; a longer printed row may hold two lines
_MOSTLY = 0.8  # the share of printed rows that start with a capital, if they are lines
_NUMBERED = re.compile(r"\d{1,2}\.")


@dataclass(slots=True)
class SoundingNote:
    """A note as it sounds, with its ties joined."""

    start: float
    end: float
    pitch: int
    syllable: WrittenSyllable | None
    starts_verse: bool
    starts_row: bool

    @property
    def text(self) -> str:
        return self.syllable.text if self.syllable else ""


def snap(time: float) -> float:
    """Undo the error that adding thirds and fifths leaves in a float."""
    return round(time * _GRID) / _GRID


def bar_times(played: Sequence[PlayedBar], meter: tuple[int, int] | None, start: float | None) -> list[float]:
    """When each bar starts, with 0 on a bar line. Every verse takes its upbeat on the same beat.

    The last bar of a stretch in another metre is lengthened, so that the later bar lines are the song's.
    `start` is when the first bar starts, if we wrote the score and left out the rests before it.
    """
    full = bar_length(meter) if meter else 0.0
    upbeat = _upbeat_start(played, full, start) if full else 0.0
    times: list[float] = []
    time = sounding = upbeat + (start // full * full if start and full else 0)
    odd = None  # the latest bar in another metre, until the song's own has come back
    for at, step in enumerate(played):
        if times and step.index == 0 and full and ((upbeat and start is None) or step.starts_verse):
            earliest = max(sounding, times[-1] + _NEAR * 2)
            time, odd = upbeat + full * math.ceil((earliest - upbeat - _NEAR) / full), None
        if step.bar.meter not in (None, meter):
            odd = at
        elif odd is not None and abs(step.bar.length - full) < _NEAR:
            if (missing := snap(-time % full)) < full - _NEAR and missing > _NEAR:
                played[odd].bar = _lengthened(played[odd].bar, missing)
                times[odd + 1 :] = [each + missing for each in times[odd + 1 :]]
                time = snap(time + missing)
            odd = None
        times.append(time)
        sounding = max([sounding, *(time + note.start + note.duration for note in step.bar.notes)])
        time = snap(time + step.bar.length)
    return times


def _lengthened(bar: Bar, extra: float) -> Bar:
    """The note or rest that ends the bar is held."""
    notes = [
        replace(note, duration=note.duration + extra)
        if note.start + note.duration > bar.length - _NEAR
        else note
        for note in bar.notes
    ]
    return replace(bar, length=bar.length + extra, notes=notes)


def _upbeat_start(played: Sequence[PlayedBar], whole: float, known: float | None) -> float:
    """Where in a bar the music must begin, for its first full bar to start on a bar line."""
    lengths = [step.bar.length for step in played]
    full = next((at for at, length in enumerate(lengths) if abs(length - whole) < _NEAR), None)
    if full is None and known is not None:
        return known % whole
    if full is None:
        full = int(len(lengths) > 1 and lengths[0] < whole)
    return snap(-sum(lengths[:full])) % whole


def join_ties(played: Sequence[PlayedBar], times: Sequence[float]) -> list[SoundingNote]:
    """The notes that sound. A tied note that has a syllable of its own is sung again."""
    events: list[SoundingNote] = []
    tied = verse = False
    for step, time in zip(played, times, strict=True):
        verse |= step.starts_verse or step.index == 0
        for note, syllable in zip(step.bar.notes, step.syllables, strict=True):
            start = time + note.start
            event = SoundingNote(start, start + note.duration, note.pitch, syllable, verse, note.starts_row)
            if note.optional and not event.text:
                continue
            last = events[-1] if events else event
            if tied and not event.text and last.pitch == note.pitch and abs(last.end - start) < _NEAR:
                last.end = event.end
            else:
                events.append(event)
                verse = False
            tied = note.tied
    return events


def without_interludes(events: Sequence[SoundingNote]) -> list[SoundingNote]:
    """Leave out the notes that are played and not sung: those that no syllable reaches."""
    syllables = [at for at, event in enumerate(events) if event.text]
    if not syllables:
        return list(events)
    kept: list[SoundingNote] = []
    done = 0
    for at, end in zip(syllables, [*syllables[1:], len(events)], strict=True):
        verse = any(event.starts_verse for event in events[done : at + 1])
        kept.append(replace(events[at], starts_verse=True) if verse else events[at])
        melisma = list(_melisma(events[at], events[at + 1 : end]))
        kept += melisma
        done = at + 1 + len(melisma)
    return kept


def _melisma(first: SoundingNote, following: Sequence[SoundingNote]) -> Iterator[SoundingNote]:
    """Those of the wordless notes after a syllable that are sung on it."""
    assert first.syllable
    reach, end = 0, first.end
    for event in following:
        after_rest = event.start - end > _NEAR
        if event.starts_verse or (after_rest and not (first.syllable.continues or event.syllable)):
            break
        reach, end = reach + 1, event.end
    is_shown = first.syllable.continues or first.syllable.extended or any(e.syllable for e in following[:1])
    if is_shown or reach <= _LONGEST_MELISMA:
        yield from following[:reach]


def _rows_are_lines(events: Sequence[SoundingNote]) -> bool:
    """Whether the printed rows begin where the poem's lines do: on capitals, if it has any."""
    sung = [(event.text.lstrip("\"'‘’“("), event.starts_row) for event in events if event.text]
    capitals = [not text[:1].islower() for text, starts_row in sung if starts_row]
    has_capitals = any(text[:1].isupper() and not re.match(r"I\b", text) for text, _ in sung[1:])
    return len(capitals) > 1 and (sum(capitals) >= _MOSTLY * len(capitals) or not has_capitals)


def marks_every_line(events: Sequence[SoundingNote]) -> bool:
    """Whether the score shows all the ends of lines, so that none need be inferred."""
    sung = [event for event in events if event.text]
    if sum(bool(event.syllable and event.syllable.ends_line) for event in sung[:-1]) > 1:
        return True
    rows = [at for at, event in enumerate(sung) if event.starts_row]
    return _rows_are_lines(sung) and all(b - a <= _LONGEST_ROW for a, b in pairwise([0, *rows, len(sung)]))


def to_sung(events: Sequence[SoundingNote]) -> list[Sung]:
    """Mark where words begin, and the lines that the score shows."""
    rows_are_lines = _rows_are_lines(events)
    sung, before = [], WrittenSyllable("")
    for event in events:
        word = line = False
        if event.syllable and event.text:
            word = not (before.continues or event.syllable.joins)
            line = before.ends_line or bool(_NUMBERED.match(event.text))
            line |= word and event.starts_row and rows_are_lines
            before = event.syllable
        start, duration = snap(event.start), snap(event.end - event.start)
        line |= event.starts_verse and (word or not event.text)
        sung.append(Sung(event.text, event.pitch, start, duration, word, line, event.starts_row))
    return sung
