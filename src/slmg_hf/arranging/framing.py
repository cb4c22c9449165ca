"""A song's chart: the song itself, between an intro and an ending that are made of its own bars."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby, pairwise
from typing import NamedTuple

from slmg_hf.arranging.arrangement import Passage
from slmg_hf.arranging.chart import Change, Chart, nearest
from slmg_hf.arranging.form import downbeats, sung_passages
from slmg_hf.arranging.metre import Metre
from slmg_hf.arranging.swing import swings
from slmg_hf.errors import SlmgError
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import Key
from slmg_hf.song import Chord, Note, Song

_INTRO_BARS = (8, 4, 2)  # an intro takes the most of these that fit
_LONGEST_INTRO = 11  # seconds
# A tag is the last line, played over again to end the song.
_MOST_TAG_BARS = 3  # before the bar of its last note
_SHORTEST_WITH_TAG = 8  # bars
_LAST_CHORD_SECONDS = 2  # at least
_FEWEST_QUOTED = 3  # notes of a line: fewer sound like a mistake

_Chords = list[tuple[float, ChordSymbol]]  # each from its time, in order


@dataclass(frozen=True)
class Frame:
    """How a band begins and ends."""

    energy: float  # of the intro
    last_energy: float | None = None  # of the ending, if it is not that of the last section
    amen: bool = False  # in place of the last line over again


class _Bars(NamedTuple):
    chords: _Chords
    quoted: list[Note]  # for the lead instrument


def _first_downbeat(song: Song, metre: Metre) -> float:
    return min(downbeats(song.notes[:1], metre).values())


def lead_in(song: Song) -> float:
    """How much later the song begins for its intro. Empty bars at its start go, so this may be negative."""
    metre = Metre.of(song.meter)
    first, bar = _first_downbeat(song, metre), metre.bar
    chords = _parsed(song.chords)
    if any(chord.root and start <= first - min(_INTRO_BARS) * bar for start, chord in chords):
        return 0  # the song has an intro of its own
    longest = min(_LONGEST_INTRO * song.tempo / 60, (song.notes[-1].end - first) / 2 + bar)
    bars = next((bars for bars in _INTRO_BARS if bars * bar <= longest), min(_INTRO_BARS))
    return max(bars * bar - first, -metre.bar_before(max(0, chords[0][0])))


def delayed(song: Song, delay: float) -> Song:
    notes = [replace(note, start=note.start + delay) for note in song.notes]
    chords = [replace(chord, start=max(0, chord.start) + delay) for chord in song.chords]
    return replace(song, notes=notes, chords=chords)


def _parsed(chords: Sequence[Chord]) -> _Chords:
    """A symbol that cannot be read is a silence."""
    parsed = {}
    for chord in chords:
        parsed[chord.start] = ChordSymbol()
        with suppress(SlmgError):
            parsed[chord.start] = ChordSymbol.parse(chord.symbol)
    return sorted(parsed.items(), key=lambda each: each[0])


def _after_intro(chords: _Chords, song: Song, metre: Metre) -> _Chords:
    """Where a song begins without a chord, the intro plays until the singer comes in."""
    entry, played = song.notes[0].start, list(dropwhile(lambda each: not each[1].root, chords))
    latest = max(entry, _first_downbeat(song, metre)) if played == chords else entry
    return played if played and played[0][0] <= latest else [(entry, ChordSymbol()), *played]


def _chord_at(chords: _Chords, time: float) -> ChordSymbol:
    return next((chord for start, chord in reversed(chords) if start <= time), chords[0][1])


def _copied(song: Song, chords: _Chords, start: float, end: float, to: float) -> _Bars:
    inside = [(start, _chord_at(chords, start)), *(each for each in chords if start < each[0] < end)]
    notes = [replace(note, start=note.start - start + to) for note in song.notes if start <= note.start < end]
    return _Bars([(time - start + to, chord) for time, chord in inside], notes)


def _without_scraps(notes: list[Note]) -> list[Note]:
    lines = (list(line) for _, line in groupby(notes, lambda note: note.line))
    return [note for line in lines if len(line) >= _FEWEST_QUOTED for note in line]


def _turnaround(chords: _Chords, goal: ChordSymbol) -> ChordSymbol:
    """The chord by which the song itself most often comes to `goal`, or else its dominant."""
    ways = Counter(a for (_, a), (_, b) in pairwise(chords) if b == goal and a.root not in ("", goal.root))
    return ways.most_common(1)[0][0] if ways else ChordSymbol(goal.root).transposed(1)


def _intro(song: Song, chords: _Chords, passages: Sequence[Passage], metre: Metre) -> _Bars:
    """The first bars of the chorus, or else of the song, cut short where the singer's pickup comes in.

    If they would end on the chord that the song begins with, a turnaround leads there instead.
    """
    if chords[0][0] == 0:
        return _Bars([], [])  # the song has its own
    if not passages or passages[0].start == 0:
        return _Bars([(0, chords[0][1])], [])
    length = passages[0].start
    hook = next((each for each in passages if each.kind == "chorus"), passages[0]).start
    copied, notes = _copied(song, chords, hook, hook + length, 0)
    end, goal = min(length, chords[0][0]), _chord_at(chords, length)
    copied = [each for each in copied if each[0] < end]
    if end == length and copied[-1][1].root == goal.root:
        end -= metre.bar / 2 if metre.beats % 4 == 0 else metre.bar
        copied = [*(each for each in copied if each[0] < end), (end, _turnaround(chords, goal))]
    end = min(end, song.notes[0].start - metre.pulse)
    notes = [replace(note, duration=min(note.end, end) - note.start) for note in notes if note.start < end]
    return _Bars(copied, _without_scraps(notes))


def _amen(song: Song, last: ChordSymbol, start: float, bar: float) -> _Bars:
    """A plagal cadence: the subdominant and then the last chord, under the note that they share."""
    fourth = ChordSymbol(last.root, "m" if 3 in last.intervals else "").transposed(-1)
    pitch = nearest(last.pitch_classes[:1], song.notes[-1].pitch)
    return _Bars(
        [(start, fourth), (start + bar, last)], [Note("", pitch, at, bar) for at in (start, start + bar)]
    )


def _landing(note: Note, metre: Metre) -> float:
    """The bar of a last note, which may be sung a little ahead of it."""
    return metre.bar_before(note.start + min(note.duration / 2, metre.beat))


def _tag(song: Song, chords: _Chords, frame: Frame, metre: Metre) -> _Bars:
    """The last line over again, after the singer's last bar, unless the song is short or ends by itself."""
    end, landing = metre.bar_after(song.notes[-1].end), _landing(song.notes[-1], metre)
    time, last = chords[-1]
    if time >= end or not last.root or end - song.notes[0].start < (_SHORTEST_WITH_TAG - 1) * metre.bar:
        return _Bars([], [])
    if frame.amen:
        return _amen(song, last, end, metre.bar)
    starts = [start for start in downbeats(song.notes, metre).values() if start < landing]
    start = max(starts[-1] if starts else 0, landing - _MOST_TAG_BARS * metre.bar)
    return _copied(song, chords, start, end, end)


def _changes(chords: _Chords, length: float) -> list[Change]:
    """Before the first chord there is silence."""
    chords = chords if chords and chords[0][0] == 0 else [(0, ChordSymbol()), *chords]
    chords = [next(same) for _, same in groupby(chords, lambda each: each[1])]
    ends = [*(time for time, _ in chords[1:]), length]
    return [Change(chord, start, end) for (start, chord), end in zip(chords, ends, strict=True)]


def _all_passages(sung: list[Passage], frame: Frame | None, ending: float, length: float) -> list[Passage]:
    """The sung passages, between the intro and the ending."""
    opening = frame.energy if frame else sung[0].energy if sung else 0
    closing = (frame and frame.last_energy) or (sung[-1].energy if sung else opening)
    intro = Passage("intro", 0, sung[0].start if sung else ending, opening)
    return [
        each for each in (intro, *sung, Passage("ending", ending, length, closing)) if each.start < each.end
    ]


def chart_of(song: Song, frame: Frame | None) -> Chart:
    """`song` has been delayed by its lead-in. Without a frame, the band plays the song's own bars alone."""
    metre, chords = Metre.of(song.meter), _parsed(song.chords)
    sung_end = metre.bar_after(song.notes[-1].end)
    if frame:
        chords = _after_intro(chords, song, metre)
        tag = _tag(song, chords, frame, metre)
        ringing = max(metre.bar / 2, _LAST_CHORD_SECONDS * song.tempo / 60)
    else:
        chords, tag, ringing = [each for each in chords if each[0] < sung_end], _Bars([], []), 0

    last_note = (tag.quoted or song.notes)[-1]
    last_chord = max(_landing(last_note, metre), _changes(chords + tag.chords, math.inf)[-1].start)
    length = max(metre.bar_after(max(last_note.end, last_chord + ringing)), metre.bar)
    ending = min(sung_end, metre.bar_before(last_chord))
    sung = sung_passages(song, metre, ending)
    intro = _intro(song, chords, sung, metre) if frame else _Bars([], [])
    return Chart(
        metre,
        Key.parse(song.key),
        song.tempo,
        swings(song),
        changes=_changes(intro.chords + chords + tag.chords, length),
        sung=song.notes,
        quoted=intro.quoted + tag.quoted,
        passages=_all_passages(sung, frame, ending, length),
        last_chord=last_chord,
    )
