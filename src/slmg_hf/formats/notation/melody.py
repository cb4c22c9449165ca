"""A song's melody in ticks, and any stretch of a bar as the note heads and rests that spell it."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from slmg_hf.formats.notation import rhythm
from slmg_hf.formats.notation.rhythm import FINEST, QUARTER
from slmg_hf.formats.notation.score import WrittenSyllable
from slmg_hf.formats.writing import check_length, tick_spans
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import LETTERS, ORDER_OF_SHARPS, Key
from slmg_hf.song import Song

_EIGHTH, _SIXTEENTH = QUARTER // 2, QUARTER // 4


@dataclass(frozen=True)
class Spelling:
    letter: str
    alter: int
    octave: int  # 4 begins at middle C


@dataclass
class Piece:
    """One note head or rest on the page. Passes through a repeat count from 1, and so do rows of words."""

    start: int  # in its bar
    value: int  # as written
    in_triplet: bool
    spelling: Spelling | None = None  # None for a rest
    shows_accidental: bool = False
    tied_back: bool = False
    tied_on: bool = False
    slur_on: int = 0  # the length of the slur that begins here
    slur_back: int = 0  # and of the one that ends here
    starts_triplet: int = 0  # the number of pieces in the triplet that begins here
    ends_triplet: bool = False
    beam: str = ""  # "begin", "continue" or "end"
    chord: ChordSymbol | None = None
    label: str = ""  # of the section that begins here
    starts_line: bool = False
    line: int = 0
    # By row. A held syllable has no text, and is `extended` if its extender line goes on past this piece.
    words: dict[int, WrittenSyllable] = field(default_factory=dict)
    sung_at: dict[int, int] = field(default_factory=dict)  # the song's tick, for each pass that sings it
    varies: bool = False  # other passes sing something else here

    @property
    def length(self) -> int:
        return self.value * 2 // 3 if self.in_triplet else self.value

    def row_of(self, turn: int) -> int:
        """The row of words that a pass sings. Words that all passes share stand in the first."""
        return turn if turn in self.words else 1

    def on(self, passes: Sequence[int]) -> "Piece":
        """With only the words and times of some of its passes."""
        rows = {self.row_of(turn) for turn in passes}
        words = {row: syllable for row, syllable in self.words.items() if row in rows}
        return replace(self, words=words, sung_at={turn: self.sung_at[turn] for turn in passes})


class Tune(NamedTuple):
    """A stretch of the melody, timed from its own start, so that two verses can be compared."""

    notes: tuple[tuple[int, int, int], ...]  # the start, length and pitch of each
    triplets: frozenset[tuple[int, int]]  # the start and length of each


class Melody:
    """A song's notes, words and chords. Times are ticks from the song's start, and notes go by index."""

    def __init__(self, song: Song) -> None:
        check_length(song)
        self.song, self.key = song, Key.parse(song.key)
        self.bar, self.beat = rhythm.bar_ticks(song.meter), rhythm.beat_ticks(song.meter)
        self.spans = tick_spans(song.notes, QUARTER, FINEST)
        self.onsets = [span.start for span in self.spans]
        self.chords = {_ticks(max(0, chord.start)): ChordSymbol.parse(chord.symbol) for chord in song.chords}
        self.reminders: list[int] = []  # where a chord that already sounds is shown again
        self.start = min([self.onsets[0], *self.chords])
        self.end = max(self.spans[-1].stop, max(self.chords, default=0) + 1)
        self.last_bar_line = self.end + -self.end % self.bar
        self._changes = sorted(self.chords)
        self._edges = sorted({*self.onsets, *(span.stop for span in self.spans), *self.chords})
        self._triplets: dict[int, list[range]] = {}
        self._syllables = _syllables(song)
        # The search for repeats asks these of the same places many times.
        self.can_cut, self.tune = cache(self._can_cut), cache(self._tune)

    def next_note(self, time: int) -> int:
        """The first that starts at `time` or later. After the last note, it is the number of notes."""
        return bisect_left(self.onsets, time)

    def notes_in(self, start: int, stop: int) -> range:
        """Those that start in a stretch."""
        return range(self.next_note(start), self.next_note(stop))

    def starts_line(self, note: int) -> bool:
        notes = self.song.notes
        return note in (0, len(notes)) or notes[note].line != notes[note - 1].line

    def syllable(self, note: int) -> WrittenSyllable | None:
        """The one that begins on a note."""
        return self._syllables[note][0] if self.song.notes[note].syllable else None

    def chord_at(self, time: int) -> ChordSymbol | None:
        before = bisect_right(self._changes, time)
        return self.chords[self._changes[before - 1]] if before else None

    def changes(self, start: int, stop: int) -> list[int]:
        """When the chord symbols of a stretch stand."""
        return self._changes[bisect_left(self._changes, start) : bisect_left(self._changes, stop)]

    def remind(self, time: int) -> None:
        """Show the chord that sounds at `time`."""
        if time not in self.chords and (chord := self.chord_at(time)):
            self.chords[time] = chord
            insort(self._changes, time)
            insort(self.reminders, time)

    def triplet_at(self, time: int) -> range:
        """The triplet that `time` lies in, or an empty range."""
        for triplet in self._triplets_of_bar(time):
            if time in triplet:
                return triplet
        return range(0)

    def can_divide(self, time: int) -> bool:
        """Whether a note value can end at `time` without breaking a triplet."""
        triplet = self.triplet_at(time)
        return time % rhythm.SHORTEST == 0 and (not triplet or time == triplet.start)

    def _can_cut(self, time: int) -> bool:
        """Whether `time` lies between two words, with no tie or triplet across it."""
        note = self.next_note(time)
        if time < 0 or (note and self.spans[note - 1].stop > time) or not self.can_divide(time):
            return False
        syllable = self._syllables[note][0] if note < len(self.onsets) else None
        return not syllable or (bool(self.syllable(note)) and not syllable.joins)

    def _tune(self, start: int, stop: int) -> Tune:
        notes = self.notes_in(start, stop)
        edges = [time for at in notes for time in (self.spans[at].start, self.spans[at].stop - 1)]
        triplets = filter(None, map(self.triplet_at, [*edges, *self.changes(start, stop)]))
        return Tune(
            tuple((self.onsets[at] - start, len(self.spans[at]), self.song.notes[at].pitch) for at in notes),
            frozenset((each.start - start, len(each)) for each in triplets),
        )

    def upbeat_starts(self, onset: int) -> list[int]:
        """Where a system could start for a note at `onset`, if not at the bar line. The best comes first."""
        place = onset % self.bar
        is_short = place >= self.bar - self.beat or rhythm.is_dotted(self.beat)
        units = (_EIGHTH, self.beat, _SIXTEENTH) if is_short else (self.beat, _EIGHTH, _SIXTEENTH)
        return [onset - place % unit for unit in (*units, 2 * self.beat, self.bar)]

    def system_starts(self, onset: int) -> list[int]:
        """The same, with the bar line first."""
        return [onset - onset % self.bar, *self.upbeat_starts(onset)]

    def off_key_letters(self, time: int) -> set[str]:
        """Those that have an accidental in the bar of `time`."""
        start = time - time % self.bar
        notes = self.song.notes[max(0, self.next_note(start) - 1) : self.next_note(start + self.bar)]
        return {_spell(n.pitch, self.key).letter for n in notes if n.pitch % 12 not in self.key.scale}

    def pieces(self, start: int, stop: int) -> list[Piece]:
        """A stretch of one bar, as sung on the first pass. A note is divided, and tied, at a chord."""
        bar_start, pieces = start - start % self.bar, []
        for time, until, triplet in self._segments(start, stop):
            note = bisect_right(self.onsets, time) - 1
            is_rest = note < 0 or time not in self.spans[note]
            values = (
                rhythm.triplet_values(until - time)
                if triplet
                else rhythm.plain_values(time - bar_start, until - bar_start, self.song.meter, is_rest)
            )
            for value in values:
                piece = Piece(time - bar_start, value, bool(triplet), sung_at={1: time})
                piece.chord = self.chords.get(time)
                if not is_rest:
                    self._sing(piece, note, time)
                pieces.append(piece)
                time += piece.length
            pieces[-1].ends_triplet = bool(triplet) and until == triplet.stop
        _count_triplets(pieces)
        return pieces

    def _triplets_of_bar(self, time: int) -> list[range]:
        start = time - time % self.bar
        if start not in self._triplets:
            edges = [edge - start for edge in _between(self._edges, start, start + self.bar)]
            found = rhythm.find_triplets(edges, self.song.meter)
            self._triplets[start] = [range(start + each.start, start + each.stop) for each in found]
        return self._triplets[start]

    def _segments(self, start: int, stop: int) -> Iterator[tuple[int, int, range]]:
        """The stretches between notes, chords and triplets, each with the triplet that it is in, if any."""
        triplets = [each for each in self._triplets_of_bar(start) if start <= each.start < stop]
        edges = {start, stop, *_between(self._edges, start, stop), *self.changes(start, stop)}
        edges.update(edge for each in triplets for edge in (each.start, each.stop))
        for time, until in pairwise(sorted(edges)):
            yield time, until, self.triplet_at(time)

    def _sing(self, piece: Piece, note: int, time: int) -> None:
        span, stop = self.spans[note], time + piece.length
        piece.spelling, piece.line = _spell(self.song.notes[note].pitch, self.key), self.song.notes[note].line
        piece.tied_back, piece.tied_on = time > span.start, stop < span.stop
        piece.starts_line = time == span.start and self.starts_line(note)
        syllable, notes = self._syllables[note]
        if syllable:
            held = range(self.spans[notes[0]].start, self.spans[notes[-1]].stop)
            shown = syllable if time == held.start else WrittenSyllable("", syllable.continues)
            piece.words = {1: replace(shown, extended=stop < held.stop and not syllable.continues)}
            if len(notes) > 1:
                piece.slur_on = len(held) if time == held.start else 0
                piece.slur_back = len(held) if stop == held.stop else 0


def _ticks(quarters: float) -> int:
    return FINEST * round(quarters * QUARTER / FINEST)


def _between(times: Sequence[int], start: int, stop: int) -> Sequence[int]:
    return times[bisect_right(times, start) : bisect_left(times, stop)]


def _spell(pitch: int, key: Key) -> Spelling:
    """The name nearest the key on the line of fifths: C major has Eb and G#, and A minor has D#."""
    flattest = key.fifths - (2 if key.mode == "minor" else 3)
    fifths = flattest + (7 * pitch - flattest) % 12
    alter, place = divmod(fifths + 1, 7)
    letter = ORDER_OF_SHARPS[place]
    return Spelling(letter, alter, (pitch - alter - LETTERS[letter]) // 12 - 1)


def _count_triplets(pieces: list[Piece]) -> None:
    group: list[Piece] = []
    for piece in pieces:
        if piece.in_triplet:
            group.append(piece)
        if piece.ends_triplet:
            group[0].starts_triplet = len(group)
            group = []


def _syllables(song: Song) -> list[tuple[WrittenSyllable | None, range]]:
    """For each note, the syllable that is sung on it, and all the notes of that syllable."""
    notes = song.notes
    firsts = [at for at, note in enumerate(notes) if note.syllable]
    found: list[tuple[WrittenSyllable | None, range]] = [(None, range(0))] * min(firsts, default=len(notes))
    continues = False
    for at, following in pairwise([*firsts, len(notes)]):
        ends_line = following == len(notes) or notes[following].line != notes[at].line
        joins, continues = continues, not ends_line and notes[following].word == notes[at].word
        syllable = WrittenSyllable(notes[at].syllable, continues, joins, ends_line=ends_line)
        found += [(syllable, range(at, following))] * (following - at)
    return found
