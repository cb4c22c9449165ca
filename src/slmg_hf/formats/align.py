"""Putting a lyric under a tune that has no words."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from slmg_hf.errors import SlmgError
from slmg_hf.formats.align_search import SheetSyllable, cheapest_spans
from slmg_hf.formats.reading import MAX_UNROLLED_NOTES, check_limit
from slmg_hf.song import TIME_TOLERANCE, Chord, Note, Song
from slmg_hf.text.lyric import Line, parse_lyric
from slmg_hf.text.sheet import Sheet

MAX_PAIRS = 10_000_000  # syllables times notes
_LONGEST_NATURAL_MELISMA = 4  # notes
_LEAST_FIT = 0.1  # one verse under a tune that is played five times still has that


@dataclass(frozen=True)
class Alignment:
    song: Song
    syllables: int
    shared: int  # syllables that had no note of their own
    further: int  # notes that continue a syllable
    left_out: int  # notes between lines, or before or after them all
    passes: int  # through the tune
    fit: float  # the share of syllables and notes that needed no forcing

    @property
    def is_singable(self) -> bool:
        """Whether the words could be this tune's."""
        return self.fit >= _LEAST_FIT and self.shared <= self.syllables / 3

    def __str__(self) -> str:
        counts = {
            f"{self.syllables} syllables on {len(self.song.notes)} notes": True,
            f"the tune sung {self.passes} times": self.passes > 1,
            f"{self.further} further notes on a syllable": self.further,
            f"{self.shared} syllables without a note of their own": self.shared,
            f"{self.left_out} notes left out": self.left_out,
        }
        return f"fit {self.fit:.0%}: " + ", ".join(text for text, shown in counts.items() if shown)


def align(tune: Song, sheet: Sheet, *, repeat: bool = True) -> Alignment:
    """Set the sheet's words so that lines start after rests and long notes, and stresses fall on beats.

    No note changes. With `repeat`, the tune is sung again for as many verses as the sheet has.
    """
    _check_size(len(re.findall(r"(?:[^\W\d]|['’])+|[\d&+%@=]", sheet.text)), tune)  # before looking words up
    parsed = [parse_lyric(text) for text in sheet.lines]
    lines = [line for each in parsed for line in each]
    syllables = _syllables(lines)
    if not syllables:
        raise SlmgError("has no words")
    _check_size(len(syllables), tune)
    bars = math.ceil((tune.notes[-1].end - tune.notes[0].start) / tune.bar_length - TIME_TOLERANCE)
    period = bars * tune.bar_length
    spans = cheapest_spans(syllables, tune, repeat)
    notes, passes, shared, forced = _sung(syllables, spans, tune, period)
    lines_before = [0, *accumulate(map(len, parsed))]
    sections = [replace(each, line=lines_before[each.line]) for each in sheet.sections]
    song = replace(
        tune,
        notes=notes,
        chords=_repeated_chords(tune, passes, period),
        sections=[section for section in sections if section.line < len(lines)],
        title=tune.title or sheet.title,
        credits=tuple(dict.fromkeys([*tune.credits, *sheet.credits])),
        lyrics="\n".join(line.text for line in lines),
    )
    offered = passes * len(tune.notes)
    further, left_out = sum(not note.syllable for note in notes), offered - len(notes)
    fit = (len(notes) - forced) / (offered + shared)
    return Alignment(song, len(syllables), shared, further, left_out, passes, fit)


def _sung(
    syllables: Sequence[SheetSyllable], spans: Sequence[tuple[int, int]], tune: Song, period: float
) -> tuple[list[Note], int, int, int]:
    """The notes with their words, when each pass through the tune starts `period` after the one before.

    It also counts the passes, the syllables that share a note, and the notes by which melismas are too long.
    """
    notes: list[Note] = []
    passes, before, shared, forced = 1, -1, 0, 0
    for syllable, (first, end) in zip(syllables, spans, strict=True):
        if first == before and not syllable.starts_line:  # it shares the note of the syllable before
            at = next(at for at in range(len(notes) - 1, -1, -1) if notes[at].syllable)
            text = notes[at].syllable + " " * syllable.starts_word + syllable.text
            notes[at], shared, first = replace(notes[at], syllable=text), shared + 1, first + 1
            texts, word = [""] * (end - first), notes[at].word
        else:
            passes, before = passes + (first <= before), first
            word = notes[-1].word + syllable.starts_word if notes else 0
            texts = [syllable.text] + [""] * (end - first - 1)
        forced += max(0, end - first - _LONGEST_NATURAL_MELISMA)
        for note, text in zip(tune.notes[first:end], texts, strict=True):
            start = note.start + (passes - 1) * period
            notes.append(Note(text, note.pitch, start, note.duration, word, syllable.line))
        check_limit(len(notes) + passes * len(tune.chords), MAX_UNROLLED_NOTES, "notes once it is set")
    return notes, passes, shared, forced


def _check_size(syllables: int, tune: Song) -> None:
    check_limit(syllables, MAX_UNROLLED_NOTES, "syllables")
    check_limit(syllables * len(tune.notes), MAX_PAIRS, "syllables times notes")


def _repeated_chords(tune: Song, passes: int, period: float) -> list[Chord]:
    """Each further pass begins with the chord that sounds under the tune's first note."""
    start, chords = tune.notes[0].start, list(tune.chords)
    opening = [Chord(chord.symbol, start) for chord in chords if chord.start <= start][-1:]
    one_pass = opening + [chord for chord in chords if chord.start > start]
    for shift in (turn * period for turn in range(1, passes)):
        while chords and chords[-1].start >= start + shift:
            chords.pop()
        chords += [Chord(chord.symbol, chord.start + shift) for chord in one_pass]
    return chords


def _syllables(lines: Sequence[Line]) -> list[SheetSyllable]:
    found = []
    for number, line in enumerate(lines):
        parts = [
            (text, stress, at == 0)
            for word in line.words
            for at, (text, stress) in enumerate(zip(word.syllables, word.stress, strict=True))
        ]
        found += [
            SheetSyllable(text, stress, number, starts_word, at == 0)
            for at, (text, stress, starts_word) in enumerate(parts)
        ]
    return found
