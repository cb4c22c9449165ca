"""Where a line of a song is sung again: with its words, as in a chorus, or only its tune, as in a verse.

Our own songs link their sections. A song from a file shows it only by its words and notes, and its lines may
break elsewhere each time. So a return is a passage: a range of the song's notes. Lines count from 0.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise, takewhile

from slmg_hf.music.lines import section_lines
from slmg_hf.song import Note, Song

_ALIKE = 0.6  # the share of notes that two singings of a tune have in common, whatever their words
_SAME_LINE = 0.75  # the share of notes that a passage and a line have in common, if it is that line
_SHORTEST_VERSE = 3  # lines. Fewer that come again are a motif inside one verse
_SHORTEST_QUOTE = 3  # words, that are a return where they come again inside other lines


def _letters(notes: Sequence[Note]) -> str:
    return re.sub(r"[\W_]", "", "".join(note.syllable for note in notes).casefold())


def _first_section(song: Song, number: int) -> int:
    """The section in which the tune of this one was first sung."""
    while True:
        section = song.sections[number]
        earlier = section.tune_from if section.repeats is None else section.repeats
        if earlier is None:
            return number
        number = earlier


def overlap(passage: range, other: range) -> int:
    return max(0, min(passage.stop, other.stop) - max(passage.start, other.start))


class Returns:
    """What comes again in one song."""

    def __init__(self, song: Song) -> None:
        self._song, self._lines = song, song.lines
        self.spans = [range(*ends) for ends in pairwise(accumulate(map(len, self._lines), initial=0))]
        self._words = list(map(_letters, self._lines))
        self._eighths = [round(2 * note.start) for note in song.notes]
        self._times: dict[tuple[float, int], set[int]] = {}  # when each pitch comes at each place in a bar
        for at in range(len(song.notes)):
            self._times.setdefault(self._place_and_pitch(at), set()).add(self._eighths[at])
        self._sections: dict[int, int] = {}
        self._places: dict[int, tuple[int, int, int]] = {}  # equal for the same line of linked sections
        for number, span in enumerate(section_lines(song)):
            place = (_first_section(song, number), len(span))
            self._sections |= dict.fromkeys(span, number)
            self._places |= {at: (*place, at - span.start) for at in span}
        self._echoes = cache(self._find_echoes)

    def of_words(self, line: int) -> list[int]:
        """The line, and its returns. The same words to another tune, in another section, are no return."""
        words = self._words[line]
        return [
            other
            for other, others in enumerate(self._words)
            if other == line or (words and others == words and self._are_one_line(line, other))
        ]

    def inside_other_lines(self, line: int) -> list[range]:
        """The passages with the line's words and tune that are not whole lines."""
        if len({note.word for note in self._lines[line]}) < _SHORTEST_QUOTE:
            return []
        notes, passages = self._song.notes, (self._passage(line, delay) for delay in self._echoes(line))
        return [
            passage
            for passage in passages
            if passage not in self.spans
            and _letters(notes[passage.start : passage.stop]) == self._words[line]
        ]

    def of_tune(self, line: int) -> list[range]:
        """The other passages with the line's tune: its returns, and its place in the other verses."""
        notes, bar = self._lines[line], self._song.bar_length
        length = notes[-1].start - notes[0].start
        linked = [
            at
            for at, other in enumerate(self._lines)
            if self._are_linked(line, at) and abs(other[-1].start - other[0].start - length) <= bar
        ]
        delays = [delay for delay in self._echoes(line) if self._is_another_verse(line, delay)]
        found = [*(self.spans[at] for at in linked), *(self._nearest_line(line, delay) for delay in delays)]
        for each in {line, *(self.line_of(span.start) for span in found if span in self.spans)}:
            found += [self.spans[at] for at in self.of_words(each) if self._sound_alike(line, at)]
        passages = [self.spans[line]]
        for passage in [*found, *self.inside_other_lines(line)]:
            if passage and not any(overlap(passage, other) for other in passages):
                passages.append(passage)
        return sorted(passages[1:], key=lambda passage: passage.start)

    def line_of(self, note: int) -> int:
        return bisect_right(self.spans, note, key=lambda span: span.start) - 1

    def lines_in(self, passages: Iterable[range]) -> set[int]:
        """Those that have most of their notes there."""
        counts = Counter(self.line_of(note) for note in set().union(*passages))
        return {line for line, count in counts.items() if 2 * count > len(self.spans[line])}

    def _place_and_pitch(self, note: int, from_pitch: int = 0) -> tuple[float, int]:
        """The eighth of its bar on which a note starts, and its pitch."""
        return self._eighths[note] % (2 * self._song.bar_length), self._song.notes[note].pitch - from_pitch

    def _find_echoes(self, line: int) -> list[int]:
        """The delays, in eighths, after which most of the line's notes come again.

        Each is a whole number of bars, and is negative where the notes came earlier.
        """
        span = self.spans[line]
        delays = Counter(
            time - self._eighths[at] for at in span for time in self._times[self._place_and_pitch(at)]
        )
        return sorted(delay for delay, count in delays.items() if delay and count >= _ALIKE * len(span))

    def _passage(self, line: int, delay: int) -> range:
        """The whole words that start in the line's time, `delay` eighths later."""
        notes, span = self._song.notes, self.spans[line]

        def next_word(at: int) -> int:
            has_words = at < len(notes) and self._words[self.line_of(at)]
            while has_words and 0 < at < len(notes) and notes[at].word == notes[at - 1].word:
                at += 1
            return at

        first = bisect_left(self._eighths, self._eighths[span.start] + delay)
        return range(
            next_word(first), next_word(bisect_right(self._eighths, self._eighths[span[-1]] + delay))
        )

    def _nearest_line(self, line: int, delay: int) -> range:
        """The passage, or else the line that differs from it by no more than an upbeat."""
        passage = self._passage(line, delay)
        span = self.spans[self.line_of(passage[len(passage) // 2])] if passage else passage
        return span if overlap(span, passage) >= _SAME_LINE * max(len(span), len(passage)) else passage

    def _are_linked(self, line: int, other: int) -> bool:
        return line in self._places and self._places[line] == self._places.get(other)

    def _share_a_section(self, line: int, other: int) -> bool:
        return line in self._sections and self._sections[line] == self._sections.get(other)

    def _are_one_line(self, line: int, other: int) -> bool:
        """Whether two lines that have the same words are one line sung twice."""
        is_near = self._share_a_section(line, other) if self._sections else abs(line - other) == 1
        return is_near or self._are_linked(line, other) or self._sound_alike(line, other)

    def _sound_alike(self, line: int, other: int) -> bool:
        """Whether two lines have one tune. The second may be in another key, as a last chorus often is."""
        notes, others = self._lines[line], self._lines[other]
        own = Counter(map(self._place_and_pitch, self.spans[line]))
        return [note.pitch for note in notes] == [note.pitch for note in others] or any(
            (own & Counter(self._place_and_pitch(at, shift) for at in self.spans[other])).total()
            >= _ALIKE * max(len(notes), len(others))
            for shift in (0, others[-1].pitch - notes[-1].pitch)
        )

    def _is_another_verse(self, line: int, delay: int) -> bool:
        """Whether the echo at `delay` is in another verse: it is, if the lines round this one come too."""
        passage, count = self._passage(line, delay), len(self._lines)
        if not passage or len({note.pitch for note in self._lines[line]}) == 1:  # one chant is like any other
            return False
        other, least = self.line_of(passage[len(passage) // 2]), _SHORTEST_VERSE
        if abs(other - line) < least or (len(self._song.sections) > 1 and self._share_a_section(line, other)):
            return False
        sides = range(line - 1, max(-1, line - least), -1), range(line + 1, min(count, line + least))
        neighbours = [at for side in sides for at in takewhile(lambda at: delay in self._echoes(at), side)]
        return 1 + len(neighbours) >= least


def with_true_links(song: Song, before: Song) -> Song:
    """After a change in one place, a section that no longer repeats another only takes its tune from it."""

    def contents(each: Song) -> list[list[tuple[str, int]]]:
        lines = each.lines
        return [
            [(note.syllable, note.pitch) for at in span for note in lines[at]] for span in section_lines(each)
        ]

    now, then, sections = contents(song), contents(before), list(song.sections)
    for number, section in enumerate(song.sections):
        source = section.repeats
        if source is not None and now[number] != now[source] and then[number] == then[source]:
            same = now.index(now[number])
            repeats, tune_from = (same, None) if same < number else (None, source)
            sections[number] = replace(section, repeats=repeats, tune_from=tune_from)
    return replace(song, sections=sections)
