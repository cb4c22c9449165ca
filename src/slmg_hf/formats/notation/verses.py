"""Which row of words is sung on each pass, and how many passes the verses need."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from slmg_hf.formats.notation.mending import find_alternatives, mend_repeats
from slmg_hf.formats.notation.repeats import Passage, check_unrolled, find_passages, play_order
from slmg_hf.formats.notation.score import CHORUS, Bar, WrittenNote, WrittenSyllable
from slmg_hf.formats.reading import MAX_VERSES, check_limit

_SHORTEST_VERSE = 12  # syllables; a shorter row beside a full one only varies a few words
_SHORTEST_REFRAIN = 3  # syllables; a shorter gap in a verse is a melisma
_VERSE_NUMBER = re.compile(r"^\d+\. (?=.)")


@dataclass(slots=True)
class PlayedBar:
    index: int
    bar: Bar
    syllables: list[WrittenSyllable | None]  # one for each note
    starts_verse: bool = False


def unroll(bars: Sequence[Bar], part_order: str = "", is_ours: bool = False) -> list[PlayedBar]:
    """The bars as they are sung, verse after verse.

    A score that we wrote has a pass for each row of words, so unless a verse was added, nothing is inferred.
    """
    check_limit(max(len(note.lyrics) for bar in bars for note in bar.notes), MAX_VERSES, "verses")
    find_alternatives(bars)
    is_exact = is_ours and _has_a_pass_for_each_row(bars)
    if not is_exact:
        mend_repeats(bars)
    passages = find_passages(bars)
    verses = _verse_rows(bars, passages)
    runs = 1 if is_exact else _make_room(bars, verses, play_order(bars, passages, part_order))
    order = play_order(bars, passages, part_order)
    check_unrolled(runs * sum(bars[at].size for at in order))
    return _with_words(bars, order, verses, runs, is_exact)


def _with_words(
    bars: Sequence[Bar], order: list[int], verses: dict[Passage, list[int]], runs: int, is_exact: bool
) -> list[PlayedBar]:
    """The bars in `order`, `runs` times over, each with the row of words that is due. Turns count from 0."""
    passage_of = [passage for passage in verses for _ in passage.bars]
    played: list[PlayedBar] = []
    visits: Counter[int] = Counter()
    for run in range(runs):
        first, turn = len(played), 0
        for indices in _stretches(order, bars, passage_of):
            passage = passage_of[indices[0]]
            rows, steps, turns = verses[passage], [], []
            for at in indices:
                if not bars[at].ending:  # an ending goes on with the verse that led to it
                    turn = run if len(rows) == runs > 1 else visits[at]
                visits[at] += 1
                number = 1 + (turn % max(passage.times, len(rows)) if passage.times > 1 else turn)
                if bar := _on_pass(bars[at], number):
                    steps.append((at, bar))
                    turns += [turn] * len(bar.notes)
            notes = [note for _, bar in steps for note in bar.notes]
            if is_exact:
                syllables = [_own_syllable(passage, *each) for each in zip(notes, turns, strict=True)]
            else:
                syllables = _choose(notes, turns, rows, bool(bars[indices[0]].ending))
            chosen = iter(syllables)
            played += [PlayedBar(at, bar, [next(chosen) for _ in bar.notes]) for at, bar in steps]
        if runs > 1 and len(played) > first:
            played[first].starts_verse = True
    return played


def _has_a_pass_for_each_row(bars: Sequence[Bar]) -> bool:
    return all(
        0 < row <= passage.times
        for passage in find_passages(bars)
        for at in passage.bars
        for note in bars[at].notes
        for row in note.lyrics
    )


def _on_pass(bar: Bar, number: int) -> Bar | None:
    """A bar without the notes of other passes, or None if this pass skips it."""
    if bar.only_on and number not in bar.only_on:
        return None
    if not any(note.only_on for note in bar.notes):
        return bar
    return replace(bar, notes=[note for note in bar.notes if not note.only_on or number in note.only_on])


def _own_syllable(passage: Passage, note: WrittenNote, turn: int) -> WrittenSyllable | None:
    """In a score that we wrote, words that all passes share are in the first row, and verses are numbered."""
    syllable = note.lyrics.get(turn % passage.times + 1) or note.lyrics.get(1)
    if syllable and passage.times > 1:
        return replace(syllable, text=_VERSE_NUMBER.sub("", syllable.text))
    return syllable


def _stretches(order: list[int], bars: Sequence[Bar], passage_of: list[Passage]) -> Iterator[list[int]]:
    """Divide the played bars into single passes through one passage, and its endings."""
    stretch: list[int] = []
    for at in order:
        last = stretch[-1] if stretch else at
        is_same = passage_of[at] is passage_of[last] and bars[at].ending == bars[last].ending
        if stretch and not (is_same and at > last):
            yield stretch
            stretch = []
        stretch.append(at)
    if stretch:
        yield stretch


def _rows(note: WrittenNote) -> list[int]:
    return [row for row, syllable in note.lyrics.items() if syllable.text]


def _verse_rows(bars: Sequence[Bar], passages: list[Passage]) -> dict[Passage, list[int]]:
    """The rows of each passage that are verses. Rows that never share a note are one text."""
    verses = {}
    for passage in passages:
        rows_of_notes = [_rows(note) for at in passage.bars for note in bars[at].notes]
        sizes = Counter(row for rows in rows_of_notes for row in rows)
        stacked = Counter(row for rows in rows_of_notes if len(rows) > 1 for row in rows if row != CHORUS)
        fullest, opening = max(sizes.values(), default=0), next(filter(None, rows_of_notes), [])
        # A short row is a verse if it is half as long as the fullest, or a fifth and starts with it.
        least = {row: min(_SHORTEST_VERSE, fullest / (5 if row in opening else 2)) for row in stacked}
        found = sorted(row for row, size in stacked.items() if size >= least[row])
        verses[passage] = found or [max(sizes, key=sizes.__getitem__, default=1)]
    return verses


def _make_room(bars: Sequence[Bar], verses: dict[Passage, list[int]], order: list[int]) -> int:
    """Give repeats the further passes that their verses need, and return how often the whole is sung."""
    visits = Counter(order)
    sizes = {p: sum(bool(note.lyrics) for at in p.bars for note in bars[at].notes) for p in verses}
    sung_after, longest = sum(sizes.values()), max(sizes.values())
    runs, repeats = 1, []
    for passage, rows in verses.items():
        sung_after -= sizes[passage]
        stacked = [at for at in passage.bars if any(len(note.lyrics) > 1 for note in bars[at].notes)]
        passes = max((visits[at] for at in stacked), default=0)
        if not passes or sizes[passage] < min(_SHORTEST_VERSE, longest / 2):  # an upbeat, or a tag
            continue
        has_chorus_after = sung_after >= 2 * _SHORTEST_VERSE  # which each further verse must come back to
        if passage.times == 1 or (len(rows) % passes == 0 and has_chorus_after):
            runs = max(runs, math.ceil(len(rows) / passes))
        else:
            repeats.append((passage, passes))
    for passage, passes in repeats:
        passage.extra_times = max(0, math.ceil(len(verses[passage]) / runs) - passes)
    return runs


def _choose(
    notes: list[WrittenNote], turns: list[int], rows: list[int], is_ending: bool
) -> list[WrittenSyllable | None]:
    """The syllable of each note in one pass. Where its verse leaves a gap, a refrain may fill it."""
    chosen = [note.lyrics.get(rows[turn % len(rows)]) for note, turn in zip(notes, turns, strict=True)]
    gaps = [list(gap) for is_gap, gap in groupby(range(len(notes)), lambda at: not chosen[at]) if is_gap]
    for gap in gaps:
        sizes = Counter(row for at in gap for row in _rows(notes[at]))
        most = max(sizes.values(), default=0)
        is_last = gap[-1] == len(notes) - 1
        is_shared = len(rows) == 1 or CHORUS in sizes or (is_last and (is_ending or gap[0] == 0))
        if most < (1 if is_shared else _SHORTEST_REFRAIN - is_last):
            continue
        others = sorted(row for row, size in sizes.items() if 2 * size > most)
        row = others[turns[gap[0]] % len(others)]
        before = notes[gap[0] - 1].lyrics.get(row) if gap[0] else None
        inside_word = bool(before and before.continues)  # the rest of another verse's word is not sung
        for at in gap:
            if syllable := notes[at].lyrics.get(row):
                chosen[at] = None if inside_word else syllable
                inside_word &= syllable.continues or not syllable.text
    return chosen
