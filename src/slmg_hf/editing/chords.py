"""The user's own chords in a finished song: a progression under its tune, or bars between its lines."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle, groupby, pairwise

from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.lines import section_lines
from slmg_hf.song import TIME_TOLERANCE, Chord, Note, Song


def with_progression(song: Song, progression: Sequence[ChordSymbol]) -> Song:
    """A chord a bar, round and round. Each section starts it again, so a chorus has the same ones each time.

    A progression that is longer than every section is for the whole song, and runs straight through.
    """
    bar, lines = song.bar_length, song.lines
    openings = [lines[0][0], *(lines[span.start][0] for span in section_lines(song) if span)]
    end = math.ceil(song.notes[-1].end / bar - TIME_TOLERANCE)
    firsts = sorted({min(_first_bar(note, bar), end - 1) for note in openings})
    spans = [range(first, after) for first, after in pairwise([*firsts, end])]
    if len(progression) > max(map(len, spans)):
        spans = [range(firsts[0], end)]
    chords = [Chord(str(chord), at * bar) for span in spans for at, chord in zip(span, cycle(progression))]
    return replace(song, chords=[next(same) for _, same in groupby(chords, lambda chord: chord.symbol)])


def with_interludes(song: Song, interludes: Mapping[int, Sequence[str]]) -> Song:
    """The song with a bar for each of some chords, before a line. After the last line, they end the song."""
    for line in sorted(interludes, reverse=True):
        symbols = interludes[line]
        song = _with_outro(song, symbols) if line == len(song.lines) else _with_interlude(song, line, symbols)
    return song


def _with_outro(song: Song, symbols: Sequence[str]) -> Song:
    bar = song.bar_length
    last_onset = max(song.notes[-1].start, *(chord.start for chord in song.chords), 0)
    first_bar = max(last_onset // bar + 1, math.ceil(song.notes[-1].end / bar - TIME_TOLERANCE))
    return replace(song, chords=[*song.chords, *_one_a_bar(symbols, first_bar * bar, bar)])


def _with_interlude(song: Song, line: int, symbols: Sequence[str]) -> Song:
    """The line, and all that follows it, comes later by whole bars."""
    bar, notes = song.bar_length, song.lines[line]
    downbeat = _first_bar(notes[0], bar) * bar
    start = downbeat if line else 0  # the first line's upbeat may have a bar already
    delay = max(0, start + len(symbols) * bar - downbeat)
    onsets = {note.start for note in notes}
    later = [each for each in song.chords if each.start >= downbeat or each.start in onsets or not line]
    earlier = song.chords[: len(song.chords) - len(later)]
    has_own_chord = later and later[0].start <= downbeat
    if earlier and not has_own_chord and earlier[-1].symbol != symbols[-1]:
        later.insert(0, replace(earlier[-1], start=downbeat))  # the chord that the line's tune was written to
    return replace(
        song,
        notes=[replace(n, start=n.start + delay) if n.line >= notes[0].line else n for n in song.notes],
        chords=[
            *earlier,
            *_one_a_bar(symbols, start, bar),
            *(replace(chord, start=chord.start + delay) for chord in later),
        ],
    )


def _one_a_bar(symbols: Sequence[str], start: float, bar: float) -> list[Chord]:
    return [Chord(symbol, start + at * bar) for at, symbol in enumerate(symbols)]


def _first_bar(opening: Note, bar: float) -> int:
    """The bar in which a line begins. If its first note is in the second half of one, that is an upbeat."""
    return math.floor(opening.start / bar + 0.5)
