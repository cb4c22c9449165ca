"""Sung events to Notes: where syllables join into words, and words into lines."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from slmg_hf.song import TIME_TOLERANCE, Note

_VERSE_NUMBER = re.compile(r"^(?:\(?\d{1,2}(?:\s?[-–,&+]\s?\d{1,2})*(?:\.\)?|\)),?\s*)+(?!\d)")
_CLOSERS = "\"'’”»)]"
# Words that have a capital wherever they stand, and words that cannot end a line.
_ALWAYS_CAPITAL = re.compile(
    r"(I|O|God|Lord|Christ|Jesus?|Th(ee|ou|y|ine)|H(e|is|im)|Father|Son|Spirit|Holy|Ghost|King|Saviou?r)\b"
)
_CLINGING = frozenset("a an the and or but of my your our their thy its as if than with from i".split())
_LONGEST_LINE = 24  # words, or notes of a wordless tune
_USUAL_LINE = 8  # syllables
_LINE_COST = 3.5


@dataclass(frozen=True, slots=True)
class Sung:
    """A note with its text, as a file has it. Times are in quarter notes."""

    text: str  # without the format's hyphens and marks; "" for a further note on the same syllable
    pitch: int
    start: float
    duration: float
    starts_word: bool = True
    starts_line: bool = False  # the file says so: a line, verse or section begins here
    starts_row: bool = False  # a printed row begins here, which may or may not be a line of the poem


def to_notes(events: Sequence[Sung], *, infer_lines: bool = True, verbatim: bool = False) -> list[Note]:
    """Number the words and lines of `events`, which are in order of time.

    A marked line always begins one. With `infer_lines`, the stretches between marks are divided further:
    pass False for a file that marks every line. Unless `verbatim`, texts are tidied, verse numbers go,
    and so do notes before the first syllable. Two words on one note stay one syllable, with a space.
    A note that overlaps the next is cut short.
    """
    events = _one_at_a_time(events)
    if not verbatim:
        events = _tidy(events)
    marks = [0, *(at for at, event in enumerate(events) if at and event.starts_line)]
    line_starts = set(marks)
    if infer_lines and events:
        has_words = any(event.text for event in events)
        for first, end in pairwise([*marks, len(events)]):
            line_starts.update(first + at for at in _find_lines(events[first:end], has_words))
    notes, word, line, new_word = [], -1, -1, False
    for at, event in enumerate(events):
        line += at in line_starts
        new_word |= at in line_starts
        if event.text:
            word += new_word or event.starts_word
            new_word = False
        notes.append(Note(event.text, event.pitch, event.start, event.duration, max(word, 0), line))
    return notes


def _one_at_a_time(events: Sequence[Sung]) -> list[Sung]:
    """Of notes that start together keep the first, and end each note by the start of the next."""
    kept: list[Sung] = []
    for event in events:
        if kept and (gap := event.start - kept[-1].start) < kept[-1].duration - TIME_TOLERANCE:
            if gap < TIME_TOLERANCE:
                continue
            kept[-1] = replace(kept[-1], duration=gap)
        kept.append(event)
    return kept


def _tidy(events: list[Sung]) -> list[Sung]:
    """Clean each text. The marks of a note that has none pass on to the next syllable."""
    texts = [_VERSE_NUMBER.sub("", " ".join(event.text.replace("‿", " ").split())) for event in events]
    if not any(map(_is_sung, texts)):
        return [replace(event, text="") for event in events]
    tidied: list[Sung] = []
    last, word, line, row = 0, False, False, False
    for event, text in zip(events, texts, strict=True):
        word |= event.starts_word and bool(event.text)
        line |= event.starts_line
        row |= event.starts_row
        if _is_sung(text):
            last = len(tidied)
            tidied.append(Sung(text, event.pitch, event.start, event.duration, word, line, row))
            word = line = row = False
        elif tidied:
            if re.fullmatch("[.,;:!?…]+", text):
                tidied[last] = replace(tidied[last], text=tidied[last].text + text)
            tidied.append(Sung("", event.pitch, event.start, event.duration))
    return tidied


def _is_sung(text: str) -> bool:
    return text == "&" or any(map(str.isalnum, text))


def _find_lines(events: Sequence[Sung], has_words: bool) -> list[int]:
    """Where lines begin: the division that has the best breaks, and lines nearest the usual length."""
    syllables = [at for at, event in enumerate(events) if event.text or not has_words]
    starts = [n for n, at in enumerate(syllables) if not n or events[at].starts_word or not has_words]
    if len(starts) < 2:
        return []
    onsets = [events[at].start for at in syllables]
    gaps = [after - before for before, after in pairwise(onsets)]
    pulse = median(gaps)
    breaks = [0.0]
    for n in starts[1:]:
        event, before = events[syllables[n]], events[syllables[n] - 1]
        rest = event.start - before.start - before.duration
        held = max(-1.0, min(2.5, math.log2(gaps[n - 1] / pulse)))
        breaks.append(1.5 * held + 1.5 * min(1.0, rest / pulse) + event.starts_row)
    ends = [*starts, len(syllables)]
    if has_words:
        words = ["".join(events[at].text for at in syllables[a:b]) for a, b in pairwise(ends)]
        breaks = [music + text for music, text in zip(breaks, _text_breaks(words), strict=True)]
    usual = _USUAL_LINE if has_words else 1.25 * _USUAL_LINE
    best = [(0.0, 0)]  # for each word: the score of the lines before it, and the first word of the last
    for end in range(1, len(ends)):
        best.append(
            max(
                (best[at][0] + breaks[at] - _LINE_COST - _length_cost(ends[end] - ends[at], usual), at)
                for at in range(max(0, end - _LONGEST_LINE), end)
            )
        )
    found, at = [], len(starts)
    while at := best[at][1]:
        found.append(syllables[starts[at]])
    return found


def _length_cost(length: int, usual: float) -> float:
    return 2.0 * math.log2(length / usual) ** 2 + 0.6 * max(0.0, length - 1.5 * usual)


def _text_breaks(words: list[str]) -> list[float]:
    """How much the spelling and punctuation call for a new line at each word."""
    bare = [word.lstrip("\"'‘’“«([¿¡") for word in words]
    capitals = [word[:1].isupper() for word in bare]
    telling = [
        capital and not _ALWAYS_CAPITAL.match(word) for word, capital in zip(bare, capitals, strict=True)
    ]
    if sum(capitals) > 0.7 * len(words):  # written all in capitals
        capitals = telling = [False] * len(words)
    lines_have_capitals = sum(telling) > 0.08 * len(words)
    scores = [0.0]
    for before, capital, tells in zip(words, capitals[1:], telling[1:], strict=False):
        mark = before.rstrip(_CLOSERS)[-1:] or " "
        punctuation = 2.5 if mark in ".!?;:…。！？" else 1.5 if mark in ",—–，、" else 0.0
        spelling = 2.5 if tells else 1.0 if capital else -1.5 * lines_have_capitals
        scores.append(punctuation + spelling - 3.0 * (before.lower() in _CLINGING))
    return scores
