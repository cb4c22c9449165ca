"""Which sections can stand under one staff, between repeat signs, with a row of words for each pass."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import groupby, pairwise

from slmg_hf.formats.notation.melody import Melody

MOST_SMALL_NOTES = 0.35  # the share of a section's notes that a later pass may have of its own
LONGEST_ENDING = 4  # bars
_MOST_PASSES = 6  # the eye cannot follow more rows of words
_MOST_SECTIONS = 6  # in one pass
_MOST_VERSIONS = 3  # of the same place: the first verse's notes, and two sets of small ones
_FEWEST_BARS = 2  # that are worth a repeat sign

Passes = tuple[int, ...]  # counted from 1


class Differences(Enum):
    """What a score does with verses whose tunes differ by a few notes."""

    SMALL_NOTES = auto()  # stacks them, with cue notes for the later verses: for a page that people read
    BRACKETS = auto()  # stacks them, and numbers the endings, by which ABC counts the passes
    WRITTEN_OUT = auto()  # does not stack them, since notation programs play every pass alike


@dataclass(frozen=True)
class Variation:
    """A stretch that is not the same on every pass. Each version is named by the passes that sing it."""

    span: range  # from the start of the repeat
    versions: list[Passes]


@dataclass(frozen=True)
class Repeat:
    passes: list[range]  # the song's ticks that each pass sings, with its ending
    sections: range  # of the song, on all passes
    section_starts: list[int]  # of one pass, from the start of the repeat
    length: int  # up to the endings
    variations: list[Variation]
    endings: list[Passes]

    @property
    def saving(self) -> int:
        return self.length * (len(self.passes) - 1)


def find_repeats(
    melody: Melody, sections: Sequence[tuple[str, int]], differences: Differences
) -> list[Repeat]:
    """The repeats that shorten the page most. A section is given as its name and its first note."""
    names, firsts = [name for name, _ in sections], [*(note for _, note in sections), len(melody.onsets)]

    def names_return(first: int, size: int, times: int) -> bool:
        stop = first + size * times
        return stop <= len(names) and names[first:stop] == names[first : first + size] * times

    @cache
    def stacked(first: int, size: int, times: int) -> Repeat | None:
        """The repeat that starts at the section `first`, and sings `size` sections on each pass."""
        if not names_return(first, size, times):
            return None
        return _stacked(melody, firsts, range(first, first + size * times), size, differences)

    def best_from(first: int, more_sections_than: int = 0) -> Repeat | None:
        sizes: list[int] = []  # that can be sung twice. Verse, chorus, verse, chorus is not tried as one pass
        for size in range(1, _MOST_SECTIONS + 1):
            is_multiple = any(size % each == 0 and names_return(first, each, size // each) for each in sizes)
            if not is_multiple and stacked(first, size, 2):
                sizes.append(size)
        found = []
        for size in sizes:
            counts = range(_MOST_PASSES, max(1, more_sections_than // size), -1)
            found.append(next(filter(None, (stacked(first, size, times) for times in counts)), None))
        return max(filter(None, found), key=lambda repeat: repeat.saving, default=None)

    repeats: list[Repeat] = []
    at = 0
    while at < len(names):
        repeat = best_from(at)
        if repeat and (not repeats or repeats[-1].passes[-1].stop <= repeat.passes[0].start):
            longer = best_from(at + 1, more_sections_than=len(repeat.sections))
            if not longer or longer.saving <= repeat.saving:
                repeats.append(repeat)
                at = repeat.sections.stop - 1
        at += 1
    return repeats


def shared_starts(melody: Melody, firsts: Sequence[int], shifts: Sequence[int]) -> list[int]:
    """Where a section could begin on every pass, in the first pass's time. The best comes first.

    `firsts` has its first note on each pass, and `shifts` how much later than the first that pass is.
    Failing a place before its upbeat, it is a bar line inside its first line.
    """
    notes = melody.song.notes
    onset = min(melody.onsets[note] - shift for note, shift in zip(firsts, shifts, strict=True))
    downbeat = onset - onset % melody.bar + melody.bar
    inside = [downbeat, downbeat + melody.bar]
    if firsts[0]:
        times = [*melody.system_starts(onset), *inside]
    elif downbeat - melody.bar <= melody.start < onset:  # a measure must not be left with a chord and no note
        times = [*melody.upbeat_starts(melody.start), *inside, *melody.upbeat_starts(onset)]
    else:
        times = [*melody.upbeat_starts(onset), *inside]

    def suits(time: int, first: int) -> bool:
        note = melody.next_note(time)
        return melody.can_cut(time) and first <= note < len(notes) and notes[note].line == notes[first].line

    return [
        time
        for time in dict.fromkeys(times)
        if all(suits(time + shift, first) for first, shift in zip(firsts, shifts, strict=True))
    ]


def _stacked(
    melody: Melody, firsts: Sequence[int], sections: range, size: int, differences: Differences
) -> Repeat | None:
    """The repeat that sings `sections`, `size` at a pass, if their music is alike enough."""
    openings = [firsts[at] for at in sections[::size]]
    shifts = [
        melody.bar * round((melody.onsets[note] - melody.onsets[openings[0]]) / melody.bar)
        for note in openings
    ]
    starts = [shared_starts(melody, [firsts[at] for at in sections[n::size]], shifts) for n in range(size)]
    if not all(starts) or len(set(shifts)) < len(shifts):
        return None
    for start in starts[0]:
        times = [start + shift for shift in shifts]
        end = _last_pass_end(melody, firsts[sections.stop], usual=2 * times[-1] - times[-2])
        if end is None:
            continue
        passes = [range(*pair) for pair in pairwise([*times, end])]
        section_starts = [0, *(each[0] - start for each in starts[1:])]
        if repeat := _repeat(melody, passes, sections, section_starts, differences):
            return repeat
    return None


def _last_pass_end(melody: Melody, following: int, usual: int) -> int | None:
    """It is as long as the pass before if it can be. `following` is the first note after it."""
    if following < len(melody.onsets):
        times = [usual, *melody.system_starts(melody.onsets[following])]
    else:
        is_near = melody.end <= usual < melody.last_bar_line + 2 * melody.bar
        times = [usual, melody.last_bar_line] if is_near else [melody.last_bar_line]
    return next(
        (time for time in times if melody.can_cut(time) and melody.next_note(time) == following), None
    )


def _repeat(
    melody: Melody, passes: list[range], sections: range, section_starts: list[int], differences: Differences
) -> Repeat | None:
    most_versions = 1 if differences is Differences.WRITTEN_OUT else _MOST_VERSIONS
    cuts, variations = _shared_stretch(melody, passes, section_starts, most_versions)
    length = cuts[-1]
    is_plain = len(passes) == 2 and not variations
    needs_numbers = differences is Differences.BRACKETS and not is_plain
    has_endings = needs_numbers or any(len(each) != length for each in passes)
    if has_endings:
        length = _start_of_endings(melody, passes, cuts)
    variations = [each for each in variations if each.span.stop <= length]
    longest_ending = max(map(len, passes)) - length
    if (
        length < max(_FEWEST_BARS * melody.bar, section_starts[-1] + 1, longest_ending)
        or longest_ending > LONGEST_ENDING * melody.bar
        or _is_crowded(melody, passes, [*section_starts, length], variations)
    ):
        return None
    endings = _endings(melody, passes, length) if has_endings else []
    return Repeat(passes, sections, section_starts, length, variations, endings)


def _shared_stretch(
    melody: Melody, passes: list[range], section_starts: list[int], most_versions: int
) -> tuple[list[int], list[Variation]]:
    """How far the passes can share a staff: the cuts up to there, and the places where their notes differ."""
    cuts, length = [0], 0
    variations: list[Variation] = []
    for start, stop in pairwise(_shared_cuts(melody, passes, section_starts)):
        span = range(start, stop)
        versions = _versions(melody, passes, span)
        if len(versions) > most_versions or not _has_the_same_chords(melody, passes, span):
            break
        cuts.append(stop)
        if len(versions) > 1:
            variations.append(Variation(span, versions))
            continue
        follows_variation = bool(variations) and variations[-1].span.stop == start
        if not follows_variation or melody.tune(passes[0].start + start, passes[0].start + stop).notes:
            length = stop  # notes that differ at the very end go to the endings, with the rest after them
    return [cut for cut in cuts if cut <= length], variations


def _shared_cuts(melody: Melody, passes: list[range], section_starts: list[int]) -> Iterator[int]:
    """The times, from the start of the repeat, that lie between two words on every pass."""
    shortest = min(map(len, passes))
    times = {shortest, *section_starts, *range(-passes[0].start % melody.bar, shortest, melody.bar)}
    for each in passes:
        for span in melody.spans[melody.next_note(each.start) : melody.next_note(each.stop)]:
            times.update((span.start - each.start, span.stop - each.start))
    for time in sorted(times):
        if time <= shortest and all(melody.can_cut(each.start + time) for each in passes):
            yield time


def _versions(melody: Melody, passes: list[range], span: range) -> list[Passes]:
    turns: dict[Hashable, list[int]] = {}
    for turn, each in enumerate(passes, start=1):
        turns.setdefault(melody.tune(each.start + span.start, each.start + span.stop), []).append(turn)
    return [tuple(same) for same in turns.values()]


def _has_the_same_chords(melody: Melody, passes: list[range], span: range) -> bool:
    """Whether each symbol that any pass has is right for all. On some it may only restate the chord."""
    origins = [each.start for each in passes]
    places = {
        t - origin for origin in origins for t in melody.changes(origin + span.start, origin + span.stop)
    }
    for times in ([origin + place for origin in origins] for place in places):
        can_show = all(time in melody.chords or melody.can_divide(time) for time in times)
        if not can_show or len({melody.chord_at(time) for time in times}) > 1:
            return False
    return True


def _start_of_endings(melody: Melody, passes: list[range], cuts: list[int]) -> int:
    """The last of `cuts` that leaves every pass an ending, or a bar line shortly before that."""
    cuts = [cut for cut in cuts if cut < min(map(len, passes))] or [0]
    near = [cut for cut in cuts if cut > cuts[-1] - 2 * melody.bar]
    whole_bars = [cut for cut in near if (passes[0].start + cut) % melody.bar == 0]
    with_notes = [cut for cut in whole_bars if melody.notes_in(passes[0].start + cut, passes[0].stop)]
    return (with_notes or whole_bars or cuts)[-1]


def _is_crowded(melody: Melody, passes: list[range], edges: list[int], variations: list[Variation]) -> bool:
    """Whether a section has so many small notes that it is better written out."""

    def notes(origin: int, span: range) -> int:
        return len(melody.notes_in(origin + span.start, origin + span.stop))

    for section in (range(*pair) for pair in pairwise(edges)):
        inside = [each for each in variations if each.span.start in section]
        for turn, sung in enumerate(passes, start=1):
            small = sum(notes(sung.start, each.span) for each in inside if turn not in each.versions[0])
            if small > MOST_SMALL_NOTES * notes(sung.start, section):
                return True
    return False


def _endings(melody: Melody, passes: list[range], length: int) -> list[Passes]:
    """Passes that follow one another and end alike share an ending. The last has its own."""

    def music(turn: int) -> Hashable:
        sung = passes[turn - 1]
        chords = [(t - sung.start, melody.chords[t]) for t in melody.changes(sung.start + length, sung.stop)]
        return len(sung), melody.tune(sung.start + length, sung.stop), tuple(chords)

    return [*(tuple(turns) for _, turns in groupby(range(1, len(passes)), music)), (len(passes),)]
