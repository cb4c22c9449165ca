"""A Song laid out as a lead sheet: a pickup bar, sections, repeats with their endings, and systems.

A bar is divided into two measures where a section, a repeat or a system starts with an upbeat.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from slmg_hf.formats.lines import first_notes
from slmg_hf.formats.notation.measure import Measure, add_accidentals, add_beams
from slmg_hf.formats.notation.melody import Melody, Piece
from slmg_hf.formats.notation.own_scores import extras_json, section_labels
from slmg_hf.formats.notation.stacking import (
    Differences,
    Passes,
    Repeat,
    Variation,
    find_repeats,
    shared_starts,
)
from slmg_hf.formats.notation.systems import system_starts
from slmg_hf.formats.notation.unnamed_verses import unnamed_verses
from slmg_hf.song import Song


@dataclass(frozen=True)
class LeadSheet:
    measures: list[Measure]
    extras: str  # what the page does not show, as JSON


@dataclass
class _Passage:
    """Music that is written once: a repeat up to its endings, an ending, or what lies between repeats."""

    starts: dict[int, int]  # the song's tick at which each pass begins it
    length: int
    repeat: Repeat | None = None
    ending: Passes = ()
    variations: Sequence[Variation] = ()
    labels: dict[int, str] = field(default_factory=dict)  # by the time from its start

    @property
    def start(self) -> int:
        return min(self.starts.values())


def lay_out(
    song: Song, width: float | None = None, differences: Differences = Differences.SMALL_NOTES
) -> LeadSheet:
    """With `width`, in staff spaces, it is broken into systems."""
    layout = _Layout(Melody(song), differences)
    if width is None:
        measures = layout.measures(set())
    else:
        breaks = system_starts(layout.measures(layout.line_starts()), layout.melody.key, width)
        measures = layout.measures(breaks)
        for measure in measures[1:]:
            measure.starts_system = measure.time in breaks
    return LeadSheet(measures, extras_json(song, measures[0].time, layout.melody.reminders))


def full_bars(song: Song) -> list[Measure]:
    """Every bar from the song's start, whole and written out."""
    melody, measures = Melody(song), []
    for time in range(0, melody.end, melody.bar):
        measures.append(Measure(time, melody.bar, [melody.pieces(time, time + melody.bar)]))
        add_beams(measures[-1], melody.beat)
        add_accidentals(measures[-1], melody.key, set())
    return measures


class _Layout:
    """What stands where on the page, before it is cut into measures. Times are in ticks."""

    def __init__(self, melody: Melody, differences: Differences) -> None:
        self.melody, notes = melody, melody.song.notes
        names = {section.line: section.name for section in melody.song.sections}
        self.sections = [(names[notes[at].line], at) for at in first_notes(notes) if notes[at].line in names]
        self.sections = self.sections or [("", note) for note in unnamed_verses(melody)]
        self.repeats = find_repeats(melody, self.sections, differences)
        self.passages = list(self._passages())
        self.stacked_lines = {line for repeat in self.repeats for line in self._stacked_lines(repeat)}
        self.verse_numbers = dict(self._verse_numbers())
        self._add_labels()
        for passage in self.passages:
            self._restate_chords(passage)

    def line_starts(self) -> set[int]:
        """The best place to start a system for each line that has one."""
        melody, found = self.melody, set()
        for passage in self.passages:
            for note in melody.notes_in(passage.start, passage.start + passage.length):
                own = melody.system_starts(melody.onsets[note])
                earlier = melody.upbeat_starts(melody.onsets[note] - melody.beat // 2)
                for time in (*own, *earlier, own[1] - melody.beat):
                    if melody.next_note(time) == note and self._parts_lines(passage, time - passage.start):
                        found.add(time)
                        break
        return found

    def measures(self, cuts: Set[int]) -> list[Measure]:
        """The whole sheet, with bars divided at `cuts` too."""
        measures: list[Measure] = []
        for passage in self.passages:
            own = [self._measure(passage, span) for span in self._spans(passage, cuts)]
            if repeat := passage.repeat:
                times = len(repeat.passes)
                own[0].starts_repeat = not passage.ending
                if passage.ending:
                    own[0].starts_ending = own[-1].ends_ending = passage.ending
                if times not in passage.ending and (passage.ending or not repeat.endings):
                    own[-1].times = times
            measures += own
        return measures

    def _passages(self) -> Iterator[_Passage]:
        """In the order in which they stand on the page."""
        melody = self.melody
        time = self._start()
        for repeat in self.repeats:
            if time < repeat.passes[0].start:
                yield _Passage({1: time}, repeat.passes[0].start - time)
            starts = {turn: each.start for turn, each in enumerate(repeat.passes, start=1)}
            yield _Passage(starts, repeat.length, repeat, variations=repeat.variations)
            for ending in repeat.endings:
                length = len(repeat.passes[ending[0] - 1]) - repeat.length
                yield _Passage(
                    {turn: starts[turn] + repeat.length for turn in ending}, length, repeat, ending
                )
            time = repeat.passes[-1].stop
        if time < melody.end:
            yield _Passage({1: time}, melody.last_bar_line - time)

    def _start(self) -> int:
        """When the page starts. Rests before the first note or chord are left out, which makes a pickup."""
        melody = self.melody
        if self.repeats and self.repeats[0].passes[0].start <= melody.start:
            return self.repeats[0].passes[0].start
        return next(filter(melody.can_divide, melody.upbeat_starts(melody.start)))

    def _stacked_lines(self, repeat: Repeat) -> set[int]:
        """The lines whose words differ between passes. The others, such as a chorus's, are printed once."""
        melody, notes = self.melody, self.melody.song.notes
        firsts = [*(note for _, note in self.sections), len(notes)]
        size, passes = len(repeat.section_starts), []
        for sung, section in zip(repeat.passes, repeat.sections[::size], strict=True):
            lines = groupby(range(firsts[section], firsts[section + size]), lambda at: notes[at].line)
            passes.append(
                {
                    line: tuple((melody.onsets[at] - sung.start, melody.syllable(at)) for at in own)
                    for line, own in lines
                }
            )
        shared = set.intersection(*(set(lines.values()) for lines in passes))
        return {
            line
            for lines in passes
            for line, words in lines.items()
            if words not in shared or any(t in each.span for each in repeat.variations for t, _ in words)
        }

    def _verse_numbers(self) -> Iterator[tuple[int, int]]:
        """The time of each section's first stacked syllable, and its number among the sections so named."""
        melody, notes = self.melody, self.melody.song.notes
        counts: Counter[str] = Counter()
        numbers = []
        for name, _ in self.sections:
            counts[name] += 1
            numbers.append(counts[name])
        for repeat in self.repeats:
            edges = [*repeat.section_starts, repeat.length]
            spans = [(each.start + a, each.start + b) for each in repeat.passes for a, b in pairwise(edges)]
            for section, (start, stop) in zip(repeat.sections, spans, strict=True):
                for at in melody.notes_in(start, stop):
                    if notes[at].syllable and notes[at].line in self.stacked_lines:
                        yield melody.onsets[at], numbers[section]
                        break

    def _add_labels(self) -> None:
        """A stacked section is labelled on its first pass, and any other where it could start a system."""
        melody, labels = self.melody, section_labels(name for name, _ in self.sections)
        times = {}
        for repeat in self.repeats:
            for section, start in zip(repeat.sections, repeat.section_starts, strict=False):
                times[repeat.passes[0].start + start] = labels[self.sections[section][0]]
        for section, (name, note) in enumerate(self.sections):
            if not any(section in repeat.sections for repeat in self.repeats):
                ends = [repeat.passes[-1].stop for repeat in self.repeats if repeat.sections.stop == section]
                places = [*ends, *shared_starts(melody, [note], [0]), melody.onsets[note]]
                earliest = max([self.passages[0].start, *ends])
                fitting = (time for time in places if earliest <= time and melody.next_note(time) == note)
                times[next(fitting)] = labels[name]
        for passage in self.passages:
            sung = range(passage.start, passage.start + passage.length)
            places = [time - passage.start for time, label in times.items() if label and time in sung]
            passage.labels = {place: times[passage.start + place] for place in places}

    def _restate_chords(self, passage: _Passage) -> None:
        """A symbol is read on every pass, and each section shows its first bar's chord."""
        melody, starts = self.melody, passage.starts.values()
        places = {time - start for start in starts for time in melody.changes(start, start + passage.length)}
        places |= {place + -(passage.start + place) % melody.bar for place in passage.labels}
        for place in places:
            if place < passage.length and len({melody.chord_at(start + place) for start in starts}) == 1:
                for start in starts:
                    melody.remind(start + place)

    def _parts_lines(self, passage: _Passage, place: int) -> bool:
        """Whether a place in a passage lies between words, and for most verses between lines."""
        melody, times = self.melody, [start + place for start in passage.starts.values()]
        new_lines = sum(melody.starts_line(melody.next_note(time)) for time in times)
        return all(map(melody.can_cut, times)) and 2 * new_lines >= len(times)

    def _spans(self, passage: _Passage, cuts: Set[int]) -> list[range]:
        """Of the passage's measures, from its start."""
        melody, start = self.melody, passage.start
        edges = {0, passage.length, *range(-start % melody.bar, passage.length, melody.bar)}
        edges.update(cut - start for cut in cuts if start < cut < start + passage.length)
        edges.update(place for place in passage.labels if melody.can_cut(start + place))
        return [range(*pair) for pair in pairwise(sorted(edges))]

    def _measure(self, passage: _Passage, span: range) -> Measure:
        melody = self.melody
        measure = Measure(passage.start + span.start, len(span), [[]])
        measure.parts_lines = self._parts_lines(passage, span.start)
        varied = passage.variations
        edges = {edge for each in varied for edge in (each.span.start, each.span.stop) if edge in span}
        for start, stop in pairwise(sorted({span.start, span.stop, *edges})):
            versions = next((each.versions for each in varied if start in each.span), [tuple(passage.starts)])
            measure.voices += [[] for _ in versions[len(measure.voices) :]]
            for voice, passes in zip(measure.voices, versions, strict=False):
                voice += self._pieces(passage, passes, range(start, stop), varies=len(versions) > 1)
        is_plain = len(span) == melody.bar and not passage.variations
        times = [start + span.start for start in passage.starts.values()]
        unsettled = set() if is_plain else {letter for t in times for letter in melody.off_key_letters(t)}
        add_beams(measure, melody.beat)
        add_accidentals(measure, melody.key, unsettled)
        return measure

    def _pieces(self, passage: _Passage, passes: Iterable[int], span: range, varies: bool) -> list[Piece]:
        """A stretch that is the same on `passes`, with the words of them all."""
        starts = {turn: passage.starts[turn] for turn in passes}
        sung = [self.melody.pieces(start + span.start, start + span.stop) for start in starts.values()]
        pieces = []
        for same in zip(*sung, strict=True):
            piece = replace(same[0], words={}, sung_at={}, varies=varies)
            piece.label = passage.labels.get(same[0].sung_at[1] - min(starts.values()), "")
            for turn, own in zip(starts, same, strict=True):
                piece.sung_at[turn] = own.sung_at[1]
                if syllable := own.words.get(1):
                    if number := self.verse_numbers.get(own.sung_at[1]):
                        syllable = replace(syllable, text=f"{number}. {syllable.text}")
                    piece.words[turn if own.line in self.stacked_lines else 1] = syllable
            if len({own.slur_on for own in same}) > 1:  # only the extender shows one verse's melisma
                piece.slur_on = 0
            if len({own.slur_back for own in same}) > 1:
                piece.slur_back = 0
            pieces.append(piece)
        return pieces
