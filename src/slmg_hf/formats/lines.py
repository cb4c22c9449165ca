"""Where the lines of a song begin."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import median

from slmg_hf.formats.reading import Sung
from slmg_hf.song import Note
from slmg_hf.text.word import CLINGING_WORDS

_CLOSERS = "\"'’”»)]"
# Words that have a capital wherever they stand.
_ALWAYS_CAPITAL = re.compile(
    r"(I|O|God|Lord|Christ|Jesus?|Th(ee|ou|y|ine)|H(e|is|im)|Father|Son|Spirit|Holy|Ghost|King|Saviou?r)\b"
)
_LONGEST_LINE = 24  # words, or notes of a wordless tune
_USUAL_LINE, _USUAL_WORDLESS_LINE = 8, 10  # syllables, and notes

# What speaks for starting a line at a word, and against it. A break is made where the sum is positive.
_LINE_COST = 3.5
_AFTER_LONG_NOTE, _LONGEST_NOTE = 1.5, 2.5  # for each doubling of the usual length, up to so many doublings
_AFTER_REST = 1.5  # that is as long as the usual note
_AFTER_FULL_STOP, _AFTER_COMMA, _AFTER_CLINGING_WORD = 2.5, 1.5, -3.0
_TELLING_CAPITAL, _ANY_CAPITAL = 2.5, 1.0
_NO_CAPITAL = -1.5  # in a lyric whose lines have capitals
_WHOLE_BARS = 1.5  # what a line gains if the next starts at the same place in the bar
_ODD_LENGTH, _EXTRA_SYLLABLE = 2.0, 0.6  # for each doubling or halving, squared; past half as long again

_MOST_CAPITALS, _FEWEST_CAPITALS = 0.7, 0.08  # shares of the words, between which capitals mark the lines


def first_notes(notes: Sequence[Note]) -> list[int]:
    """The index of each line's first note."""
    return [at for at, note in enumerate(notes) if not at or note.line != notes[at - 1].line]


def find_lines(events: Sequence[Sung], has_words: bool, bar: float = 0) -> list[int]:
    """For a file that does not say: the division with the best breaks, and lines of a usual length.

    Without words, lines also lean to two or four bars, if the quarter notes in a `bar` are known.
    """
    syllables = [at for at, event in enumerate(events) if event.text or not has_words]
    starts = [n for n, at in enumerate(syllables) if not n or events[at].starts_word or not has_words]
    if len(starts) < 2:
        return []
    breaks = _music_breaks(events, syllables, starts)
    ends = [*starts, len(syllables)]
    if has_words:
        words = ["".join(events[at].text for at in syllables[a:b]) for a, b in pairwise(ends)]
        breaks = [music + text for music, text in zip(breaks, _text_breaks(words), strict=True)]
    usual = _USUAL_LINE if has_words else _USUAL_WORDLESS_LINE
    times = [*(events[syllables[n]].start for n in starts), math.inf]
    spans = {2 * bar, 4 * bar} if bar and not has_words else set()

    def score(first: int, end: int) -> float:
        regular = _WHOLE_BARS * (round(times[end] - times[first], 3) in spans)
        return breaks[first] + regular - _LINE_COST - _length_cost(ends[end] - ends[first], usual)

    best = [(0.0, 0)]  # for each word: the score of the lines before it, and the first word of the last
    for end in range(1, len(ends)):
        best.append(max((best[at][0] + score(at, end), at) for at in range(max(0, end - _LONGEST_LINE), end)))
    found, at = [], len(starts)
    while at := best[at][1]:
        found.append(syllables[starts[at]])
    return found


def _music_breaks(events: Sequence[Sung], syllables: list[int], starts: list[int]) -> list[float]:
    """How much the rhythm calls for a new line at each word.

    `syllables` are indexes of `events`, and `starts` are those indexes of `syllables` that begin a word.
    """
    gaps = [events[after].start - events[before].start for before, after in pairwise(syllables)]
    usual = median(gaps)
    scores = [0.0]
    for n in starts[1:]:
        event, before = events[syllables[n]], events[syllables[n] - 1]
        rest = event.start - before.start - before.duration
        held = max(-1.0, min(_LONGEST_NOTE, math.log2(gaps[n - 1] / usual)))
        scores.append(_AFTER_LONG_NOTE * held + _AFTER_REST * min(1.0, rest / usual) + event.starts_row)
    return scores


@lru_cache(maxsize=1024)
def _length_cost(length: int, usual: float) -> float:
    return _ODD_LENGTH * math.log2(length / usual) ** 2 + _EXTRA_SYLLABLE * max(0.0, length - 1.5 * usual)


def _text_breaks(words: list[str]) -> list[float]:
    """How much the spelling and punctuation call for a new line at each word."""
    bare = [word.lstrip("\"'‘’“«([¿¡") for word in words]
    capitals = [word[:1].isupper() for word in bare]
    telling = [
        capital and not _ALWAYS_CAPITAL.match(word) for word, capital in zip(bare, capitals, strict=True)
    ]
    if sum(capitals) > _MOST_CAPITALS * len(words):  # written all in capitals
        capitals = telling = [False] * len(words)
    lines_have_capitals = sum(telling) > _FEWEST_CAPITALS * len(words)
    scores = [0.0]
    for before, capital, tells in zip(words, capitals[1:], telling[1:], strict=False):
        mark = before.rstrip(_CLOSERS)[-1:] or " "
        punctuation = _AFTER_FULL_STOP * (mark in ".!?;:…。！？") + _AFTER_COMMA * (mark in ",—–，、")
        spelling = (
            _TELLING_CAPITAL if tells else _ANY_CAPITAL if capital else _NO_CAPITAL * lines_have_capitals
        )
        scores.append(punctuation + spelling + _AFTER_CLINGING_WORD * (before.lower() in CLINGING_WORDS))
    return scores
