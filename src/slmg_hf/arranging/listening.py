"""What players do by ear: they keep off the singer's held notes, and stop together."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from slmg_hf.arranging.arrangement import PlayedNote
from slmg_hf.arranging.chart import Chart, nearest, rubs
from slmg_hf.song import Note

_HELD = 0.75  # quarter notes: a shorter note passes before it can clash
_BRUSH = 0.2  # quarter notes for which two notes may overlap unnoticed
_EARLY = 0.15  # quarter notes by which a note may come before its chord


def _held_notes(chart: Chart) -> list[Note]:
    return sorted(
        (note for note in (*chart.sung, *chart.quoted) if note.duration >= _HELD), key=lambda note: note.start
    )


def _giving_way(note: PlayedNote, held: Sequence[Note], chart: Chart) -> Iterator[PlayedNote]:
    """The note as it is, cut short, moved, or not at all."""
    first = bisect_right(held, note.start + _BRUSH, key=lambda each: each.end)
    over = held[
        first : bisect_left(held, max(note.start + _EARLY, note.end - _BRUSH), key=lambda each: each.start)
    ]
    clash = next((each for each in over if rubs(each.pitch, note.pitch)), None)
    if clash is None:
        yield note
    elif clash.start - note.start >= chart.metre.pulse - _EARLY:
        yield note._replace(duration=clash.start - note.start)
    else:
        tones = chart.chord_at(note.start + _EARLY).pitch_classes
        free = [tone for tone in tones if not any(rubs(tone, each.pitch) for each in over)]
        if free and (changes := chart.changes_in(note.start + _EARLY, note.end)):
            yield note._replace(pitch=nearest(free, note.pitch), duration=changes[0].end - note.start)


def out_of_the_way(notes: Sequence[PlayedNote], chart: Chart, is_bass: bool) -> list[PlayedNote]:
    """A note a semitone from a held one of the tune is let go before it, or moves to another chord tone.

    A bass keeps the chord's own lowest note, whatever the tune does.
    """
    held = _held_notes(chart)
    kept: list[PlayedNote] = []
    for note in notes:
        is_foundation = is_bass and note.pitch % 12 == chart.chord_at(note.start + _EARLY).bass_class
        kept += [note] if is_foundation else _giving_way(note, held, chart)
    return kept


def with_a_break(notes: Sequence[PlayedNote], start: float, end: float) -> list[PlayedNote]:
    """Nothing sounds from `start` until `end`."""
    cut = [
        note._replace(duration=min(note.end, start) - note.start)
        for note in notes
        if note.start < start - _EARLY
    ]
    return cut + [note for note in notes if note.start >= end - _EARLY]


def under_chords(notes: Sequence[PlayedNote], chart: Chart) -> list[PlayedNote]:
    """Without those that fall where the chart says "N.C."."""
    return [note for note in notes if chart.chord_at(note.start + _EARLY).root]
