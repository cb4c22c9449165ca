"""Join the corpus's syllables into words, and its words into lines."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from slmg_hf.corpus.upstream import CUT_LINE, FileSyllable
from slmg_hf.text import plain_spelling
from slmg_hf.text.dictionary import is_listed, pronunciations
from slmg_hf.text.phones import vowels

_LONGEST_WORD, _LONGEST_LINE = 6, 14  # syllables
_NOT_A_WORD, _EXTRA_NOTE, _MISSING_NOTE, _CAPITAL_INSIDE = 17.0, 4.5, 2.0, 5.0  # costs, in nats
_LOST_APOSTROPHE = {
    word.replace("'", ""): word
    for word in """i'm i've don't can't won't ain't didn't doesn't isn't wasn't couldn't wouldn't you're
    you'll you've you'd they're that's there's what's he's she's we've 'cause 'til""".split()
}
_NOT_FROM_ING = ("robin", "basin", "satin", "ruin", "raisin", "coffin", "rain", "chain")  # unlike "lovin'"
_RESPELT = {"ev'ry": "every", "'till": "till", "'til": "till", "til": "till"}
# A real word stands alone this many times for each time that it is part of another, by its letters
_ALONE_BY_LETTERS, _ALONE_IF_LONGER = {1: 1.0, 2: 1.0, 3: 0.25}, 0.1

# The log-odds that a line starts with a word, and what each cue adds to them
_START_ODDS = -3.4
# The file has a break there: one that was chosen, or forced by length
_AFTER_A_BREAK, _AFTER_A_CUT = 2.4, 0.8
_AT_A_CAPITAL = _AFTER_A_MARK = 2.0
_FOR_A_DOUBLED_GAP, _DOUBLINGS = 1.6, (-1.0, 4.0)  # of the usual gap between words, and the range that counts
_FIRST_WORD_WEIGHT = 0.8  # of how often this word starts a line, beside how often the one before ends one
_USUAL_LINE, _LENGTH_PULL = 7.5, 4  # a line costs this much for the square of its log-ratio to the usual

Span = tuple[str, int, int]  # a word, its first syllable, and the one after its last


class SungWord(NamedTuple):
    plain: str
    notes: Sequence[FileSyllable]


@cache
def _spelling(letters: str) -> tuple[str, tuple[int, ...]]:
    """One spelling for each word, and the numbers of syllables that it may have: none if it is no word."""
    word = plain_spelling(letters)
    word = _LOST_APOSTROPHE.get(word, word)
    if re.fullmatch(".*[aeiouy].*in'?", word) and pronunciations(full := word.rstrip("'") + "g"):
        is_own_word = word in _NOT_FROM_ING or any(len(vowels(way)) == 1 for way in pronunciations(full))
        word = word if is_own_word else full
    word = _RESPELT.get(word, word.replace("ev'r", "ever"))
    word = word if word.startswith("'") or pronunciations(word.rstrip("'")) == [] else word.rstrip("'")
    return word, tuple({len(vowels(phones)) for phones in pronunciations(word)})


def _may_be_word(letters: str) -> bool:
    """A quick test that spares `_spelling` the millions of runs of syllables that are none."""
    return is_listed(letters) or "'" in letters or letters.endswith("in") or letters in _LOST_APOSTROPHE


@cache
def _letters(text: str) -> str:
    return re.sub("[^a-z']", "", text.lower().replace("`", "'"))


class WordJoiner:
    """Finds the likeliest words, given how often each is sung. An unknown syllable is a word by itself."""

    def __init__(self, counts: Counter[str]) -> None:
        self.counts, self.total = counts, counts.total() + 1000
        self._reading = cache(self._read)
        self.join = cache(self._join)  # a third of the files repeat another's text

    def _read(self, letters: str, notes: int) -> tuple[str, float] | None:
        word, sizes = _spelling(letters)
        if not sizes:
            return None
        extra = min((notes - size for size in sizes), key=abs)
        rarity = math.log(self.total / (self.counts[word] + 0.3))
        return word, rarity + max(extra * _EXTRA_NOTE, -extra * _MISSING_NOTE)

    def _join(self, syllables: tuple[str, ...]) -> list[Span]:
        texts = list(map(_letters, syllables))
        capitals = [each[:1].isupper() for each in syllables]
        mixed_case = sum(capitals) < len(texts) / 2
        best: list[tuple[float, int, str]] = [(0.0, 0, "")]
        for end in range(1, len(texts) + 1):
            options = [(best[-1][0] + _NOT_A_WORD, end - 1, _spelling(texts[end - 1])[0])]
            letters, inside = "", 0.0
            for start in range(end - 1, max(0, end - _LONGEST_WORD) - 1, -1):
                letters = texts[start] + letters
                if _may_be_word(letters) and (reading := self._reading(letters, end - start)):
                    options.append((best[start][0] + reading[1] + inside, start, reading[0]))
                inside += _CAPITAL_INSIDE * (mixed_case and capitals[start])
            best.append(min(options))
        spans, end = [], len(texts)
        while end:
            _, start, word = best[end]
            spans.append((word, start, end))
            end = start
        return [span for span in reversed(spans) if span[0]]


def real_words(songs: Iterable[list[SungWord]]) -> set[str]:
    """The dictionary's words, less those that here are mostly pieces of others, such as "ing" and "ver"."""
    alone: Counter[str] = Counter()
    inside: Counter[str] = Counter()
    for word in (word for song in songs for word in song):
        alone[word.plain] += 1
        if len(word.notes) > 1:
            inside.update(plain_spelling(note.text) for note in word.notes)
    return {
        word
        for word, count in alone.items()
        if (
            pronunciations(word)
            and (word in ("a", "i", "o") or len(word) > 1)
            and count > inside[word] * _ALONE_BY_LETTERS.get(len(word), _ALONE_IF_LONGER)
        )
        or word in ("a", "be", "to")
    }


class LineBreaker:
    """Finds the lines of a lyric. The files' own breaks suit a karaoke screen, so they are only one cue."""

    def __init__(self, songs: Iterable[list[SungWord]] = ()) -> None:
        """It learns from `songs`, which are line-level. Without any, it goes by silences and capitals."""
        self.seen: Counter[str] = Counter()
        self.last: Counter[str] = Counter()
        self.first: Counter[str] = Counter()
        for song in songs:
            self.seen.update(word.plain for word in song)
            for before, word in pairwise(song):
                if 0 < word.notes[0].after < CUT_LINE:
                    self.last[before.plain] += 1
                    self.first[word.plain] += 1
        self.usual = (self.last.total() + 1) / (self.seen.total() + 2)

    def _habit(self, counts: Counter[str], word: str) -> float:
        """The log of how much more often than usual `word` is in `counts`. A rare word counts as usual."""
        return math.log((counts[word] + 5 * self.usual) / (self.seen[word] + 5) / self.usual)

    def _break_scores(self, words: list[SungWord]) -> list[float]:
        """For each word but the first, the log-odds that a line starts with it."""
        gaps = [word.notes[0].onset - before.notes[-1].onset for before, word in pairwise(words)]
        usual_gap = max(0.05, statistics.median(gaps or [1]))
        mixed_case = sum(word.notes[0].text[:1].isupper() for word in words) < len(words) / 2
        scores, (fewest, most) = [], _DOUBLINGS
        for (before, word), gap in zip(pairwise(words), gaps, strict=True):
            note = word.notes[0]
            after = note.after if self.seen else 0
            capital = mixed_case and note.text[:1].isupper() and not re.match("i('|$)", word.plain)
            scores.append(
                _START_ODDS
                + (0 if not after else _AFTER_A_BREAK if after < CUT_LINE else _AFTER_A_CUT)
                + _AT_A_CAPITAL * capital
                + _AFTER_A_MARK * before.notes[-1].text.endswith(("?", "!"))
                + _FOR_A_DOUBLED_GAP * min(most, max(fewest, math.log2(max(gap, 0.01) / usual_gap)))
                + self._habit(self.last, before.plain)
                + _FIRST_WORD_WEIGHT * self._habit(self.first, word.plain)
            )
        return scores

    def __call__(self, words: list[SungWord]) -> list[list[SungWord]]:
        scores = [0.0, *self._break_scores(words)]
        best = [(0.0, 0)]
        for end in range(1, len(words) + 1):
            options: list[tuple[float, int]] = []
            length = 0
            for start in range(end - 1, -1, -1):
                length += len(words[start].notes)
                if length > _LONGEST_LINE and options:
                    break
                oddness = _LENGTH_PULL * math.log(length / _USUAL_LINE) ** 2
                options.append((best[start][0] + scores[start] - oddness, start))
            best.append(max(options))
        lines, end = [], len(words)
        while end:
            lines.append(words[best[end][1] : end])
            end = best[end][1]
        return lines[::-1]
