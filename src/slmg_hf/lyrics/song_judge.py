"""The part of the judge that holds for every line of one song: which words may be sung, and at what cost."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from slmg_hf.copy_filter import code
from slmg_hf.lyrics.brief import KINDS_OF_SONG, Brief, sung_words
from slmg_hf.lyrics.habits import Habits
from slmg_hf.lyrics.phrases import stem
from slmg_hf.lyrics.stock import stock_phrase
from slmg_hf.lyrics.word_rules import MEMORY, WordRules, is_letters, repetition
from slmg_hf.request import Request
from slmg_hf.text import Line, plain_words
from slmg_hf.text.dictionary import pronunciations
from slmg_hf.text.unwanted import ends_unwanted_phrase, is_unwanted
from slmg_hf.text.word import FUNCTION_WORDS

Words = tuple[str, ...]  # in plain spelling
Hearing = Callable[[Sequence[Words]], np.ndarray]  # the guidance's score for each text

REFUSED = -np.inf
_SAME_STEM = 2.0  # against another form of a word of the last few lines
BORROWED_RUN = 4  # words in a row, of an example or of the user's own lyrics
_ECHO = 5  # words of the brief in a row, which a lyricist that does not chat would take for a first line
_STOCK = 5.0  # against a stock phrase


def words_of(line: Line | None) -> Words:
    return tuple(word.plain for word in line.words) if line else ()


def runs(words: Sequence[str], length: int) -> set[Words]:
    return {tuple(words[at : at + length]) for at in range(len(words) - length + 1)}


class SongJudge:
    def __init__(
        self,
        rules: WordRules,
        habits: Habits,
        request: Request,
        brief: Brief,
        typed: Iterable[str],
        examples: Iterable[str],
    ) -> None:
        """`typed` are the texts that the user put in the song. `examples` are lines that it must not copy."""
        self.rules, self.habits, self.request = rules, habits, request
        self.hear: Hearing | None = None  # until the song has a sentiment
        self.typed = {word for text in (*typed, *request.include, brief.text) for word in sung_words(text)}
        self.included_openings = {
            words[:end]
            for words in map(sung_words, request.include)
            for end in range(2, len(words) + 1)
            if ends_unwanted_phrase(words[:end], request.explicit)
        }
        self.told = f" {' '.join(sung_words(brief.text))} "
        self.borrowed = {run for line in examples for run in runs(plain_words(line), BORROWED_RUN)}
        self.echoes = set() if habits.chats else runs(sung_words(brief.text), _ECHO)
        self.echoes -= {run for text in request.include for run in runs(sung_words(text), _ECHO)}
        asking = brief.asking_words
        self.request_pairs = {pair for pair in runs(asking, 2) if pair[1] in KINDS_OF_SONG}
        self.request_pairs -= {(article, kind) for article in ("a", "an") for kind in ("lullaby", "hymn")}
        self.request_pairs |= {(kind, link) for kind in KINDS_OF_SONG for link in ("about", "for")}
        self.capitals = {"i": "I"}
        self.learn_names([*brief.names, *request.include])

    def learn_names(self, names: Iterable[str]) -> None:
        """Their capitals. A word of a longer name may also be an ordinary one, as in "New York"."""
        self.capitals |= {name.lower(): name for name in names if name.lower() not in FUNCTION_WORDS}

    def with_capitals(self, text: str) -> str:
        names = "|".join(map(re.escape, sorted(self.capitals, key=len, reverse=True)))
        return re.sub(rf"(?<![\w'])(?:{names})\b", lambda name: self.capitals[name[0]], text)

    def _is_typed(self, word: str) -> bool:
        return word in self.typed or word.removesuffix("'s") in self.typed

    def is_word(self, word: str) -> bool:
        if self._is_typed(word):
            return True
        return bool(pronunciations(word)) and not is_letters(word) and (len(word) > 1 or word in "aio")

    def _copies(self, words: Words) -> bool:
        ends = range(len(words) - self.habits.copied_words, len(words))
        refused = self.rules.copy_filter.refused_words
        return all(end > 0 and refused(words[:end])[code(words[end])] for end in ends)

    def _is_unwanted(self, words: Words) -> bool:
        """A word may be sung if the user typed it anywhere, but a phrase only if they asked to include it."""
        explicit = self.request.explicit
        if ends_unwanted_phrase(words, explicit):
            return not any(words[-len(each) :] == each for each in self.included_openings)
        return not (explicit or self._is_typed(words[-1])) and is_unwanted(words[-1])

    def is_stock(self, kind: str, words: Words) -> bool:
        phrase = stock_phrase(kind, words)
        return bool(phrase) and f" {phrase} " not in self.told

    def word_score(self, before: Words, line: Words, is_wanted: bool) -> float:
        """For the last word of a `line` so far. One that is wanted may have been sung before."""
        words, word = (*before, *line)[-MEMORY:], line[-1]
        if self._is_unwanted(words) or words[-_ECHO:] in self.echoes:
            return REFUSED
        if is_wanted:
            return 0.0
        if line[-2:] in self.request_pairs or line[-BORROWED_RUN:] in self.borrowed:
            return REFUSED
        if self._copies(words) or self.is_stock("quoted", line):
            return REFUSED
        score = self.habits.repetition * repetition((*before, *line[:-1])).get(word, 0.0)
        if word not in FUNCTION_WORDS:
            score -= _SAME_STEM * any(stem(each) == stem(word) and each != word for each in words[:-1])
        if word in self.rules.ids:
            score += self.habits.wear * float(self.rules.worn[self.rules.ids[word]])
        return score - _STOCK * self.is_stock("anywhere", line)
