"""The one judge of a line, whoever proposed it. Scores are in nats, and minus infinity is a refusal."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from slmg_hf.errors import SlmgError
from slmg_hf.lyrics.brief import sung_words
from slmg_hf.lyrics.phrases import Phrase
from slmg_hf.lyrics.rhymes import is_same_word, rhyme_fault
from slmg_hf.lyrics.song_judge import BORROWED_RUN, REFUSED, SongJudge, Words, runs, words_of
from slmg_hf.lyrics.word_rules import rest_score, stress_score
from slmg_hf.text import Line, Word, parse_lyric, plain_words
from slmg_hf.text.word import CLINGING_WORDS, FUNCTION_WORDS

_PADDING, _EASY_WAY = 5.0, 3.0  # against those kinds of phrase in stock.txt
_ENDED_BEFORE = 6.0  # against ending a second line of the song with the same word
_OPENED_BEFORE = 1.0  # against opening a line with the same word as one of the last two
_WEAK_ENDING = 1.0  # against a last syllable that is not stressed
_LIGHT_RHYME = 1.5  # against a rhyme on a word such as "it" or "for"
_RHYMING_EASE = 0.05  # the weight of a word's having few rhymes, for each nat that no rhyme would cost
_HEARD = 10  # the latest words, for the classifier: one "cry" must not make a whole stanza sad enough
_SINGABLE = re.compile(r"[\w ,.!?;:'’\"“”&$£€%…—–-]+")
# A stanza opens with none of these, since a chorus comes after more than one verse.
_CARRYING_ON = frozenset(
    "and are as because but for from is of or so than that to until was were which who with".split()
)


@dataclass(frozen=True)
class LineGoal:
    lengths: range  # in syllables, with those of the opening
    aim: int
    off_aim: float = 0.0  # against each syllable more or fewer
    opening: str = ""  # typed words that it goes on from
    before: tuple[Words, ...] = ()  # the song's lines so far
    elsewhere: tuple[Words, ...] = ()  # lines that it must not repeat: later ones, and the one it replaces
    accents: tuple[float, ...] = ()  # of the notes that it is sung to
    rests_after: tuple[bool, ...] = ()  # whether a rest follows each of those
    rhyme: Word | None = None
    spare_rhymes: tuple[tuple[Word, float], ...] = ()  # other ways that its line could end, and their costs
    insistence: float = 0.0  # against not rhyming with any of those
    is_rhyme_asked: bool = False  # by the user, or by the song that is being revised
    is_answered: bool = False  # by a later line's rhyme
    needed: tuple[Phrase, ...] = ()
    wished: Mapping[Phrase, float] = field(default_factory=dict)  # and what each is worth
    opens_stanza: bool = False
    sure_stop: float = -np.inf  # see `Habits.sure_stops`

    @property
    def rhymes(self) -> tuple[tuple[Word, float], ...]:
        return ((self.rhyme, 0.0), *self.spare_rhymes) if self.rhyme else ()

    @property
    def phrases(self) -> tuple[str, ...]:
        return tuple(phrase.text for phrase in (*self.needed, *self.wished))


class Reading(NamedTuple):
    """Of a line so far."""

    score: float
    line: Line = Line("", ())
    is_whole: bool = True  # its last letters are a word, and not only the start of one
    missing: tuple[str, ...] = ()  # the goal's phrases that it lacks

    @property
    def syllables(self) -> int:
        return self.line.syllables

    @property
    def words(self) -> Words:
        return words_of(self.line)


class Offer(NamedTuple):
    """A finished line."""

    score: float
    line: Line
    mark: str  # the comma or full stop after it, which the lyricist reads and nobody sings
    misses_rhyme: bool


class LineJudge:
    """`offer` is the verdict on a finished line. A search that steers asks for parts of it on the way."""

    def __init__(self, song: SongJudge, goal: LineGoal) -> None:
        self.song, self.goal = song, goal
        self.before = tuple(word for line in goal.before for word in line)
        self.given = len(sung_words(goal.opening))
        self.wanted = [word for phrase in (*goal.needed, *goal.wished) for word in phrase.words]
        self.elsewhere = {run for line in goal.elsewhere for run in runs(line, BORROWED_RUN)}
        self.read, self.finished = cache(self._read), cache(self._finished)
        self._word_score, self._heard = cache(self._score_of_last), dict[Words, float]()

    def _tidied(self, text: str) -> str:
        """With the capitals that a plain lyricist leaves out. Typed words stay as they are."""
        opening = self.goal.opening
        new = self.song.with_capitals(text.removeprefix(opening))
        if not opening or (opening.endswith((".", "!", "?")) and not opening.endswith("..")):
            new = re.sub(r"\w", lambda letter: letter[0].upper(), new, count=1)
        return (opening + new).strip()

    def _score_of_last(self, words: Words) -> float:
        goal, word = self.goal, words[-1]
        is_wanted = words.count(word) <= self.wanted.count(word)
        if not is_wanted and words[-BORROWED_RUN:] in self.elsewhere:
            return REFUSED
        score = self.song.word_score(self.before, words, is_wanted)
        if len(words) == 1 and not is_wanted:
            if goal.opens_stanza and word in _CARRYING_ON:
                return REFUSED
            score -= _OPENED_BEFORE * sum(line[:1] == words for line in goal.before[-2:])
        return score

    def _are_real(self, word: Word) -> bool:
        return self.song.is_word(word.plain) or all(map(self.song.is_word, plain_words(word.text)))

    def _read(self, text: str) -> Reading:
        goal, habits = self.goal, self.song.habits
        if not text:
            return Reading(0.0, missing=goal.phrases)
        try:
            [line] = parse_lyric(self._tidied(text), self.song.request.say)
        except (SlmgError, ValueError):  # it cannot be sung, or is not one line
            return Reading(REFUSED)
        is_real = [at < self.given or self._are_real(word) for at, word in enumerate(line.words)]
        if not all(is_real[:-1]):
            return Reading(REFUSED)
        whole = line.words if is_real[-1] else line.words[:-1]
        words = tuple(word.plain for word in whole)
        syllables = sum(len(word.syllables) for word in whole) + (not is_real[-1])
        if (
            syllables + sum(each.syllables for each in goal.needed if not each.is_in(words))
            > goal.lengths[-1]
        ):
            return Reading(REFUSED)
        score = habits.syllable_cost * syllables + habits.word_cost * len(line.words)
        score += sum(self._word_score(words[: at + 1]) for at in range(self.given, len(words)))
        score += stress_score(whole, goal.accents) + rest_score(whole, goal.rests_after)
        missing = tuple(each.text for each in (*goal.needed, *goal.wished) if not each.is_in(words))
        return Reading(score, line, is_real[-1], missing)

    def best_rhyme(self, last: Word) -> tuple[float, int]:
        """What ending on this word costs, and which of the goal's `rhymes` it would then answer."""
        costs = (
            (cost + self.goal.insistence * rhyme_fault(last.phones, partner.phones), at)
            for at, (partner, cost) in enumerate(self.goal.rhymes)
            if not is_same_word(last, partner)
        )
        return min(costs, default=(np.inf if self.goal.rhyme else 0.0, 0))

    def _ending_score(self, last: Word, words: Words) -> float:
        goal, song = self.goal, self.song
        if last.plain in CLINGING_WORDS:
            return REFUSED
        score = -self.best_rhyme(last)[0] - _PADDING * song.is_stock("at the end", words)
        score -= _ENDED_BEFORE * any(line[-1:] == words[-1:] for line in (*goal.before, *goal.elsewhere))
        if goal.rhyme:
            score -= _EASY_WAY * song.is_stock("in a rhyme", words)
        if goal.rhyme or goal.is_answered:
            score -= _WEAK_ENDING * (not last.stress[-1]) + _LIGHT_RHYME * (last.plain in FUNCTION_WORDS)
        if goal.is_answered:
            score += _RHYMING_EASE * goal.insistence * song.rules.rhymes.ease(last)
        return score

    def _finished(self, text: str) -> float:
        """The rules' score for this text as a whole line."""
        goal, reading = self.goal, self.read(text)
        if reading.score == REFUSED or not reading.is_whole or reading.syllables not in goal.lengths:
            return REFUSED
        if len(reading.words) <= self.given or any(each.text in reading.missing for each in goal.needed):
            return REFUSED
        if reading.words in goal.elsewhere or reading.words in goal.before:
            return REFUSED
        score = reading.score - goal.off_aim * abs(reading.syllables - goal.aim)
        score += max(
            (worth for each, worth in goal.wished.items() if each.text not in reading.missing), default=0
        )
        return score + self._ending_score(reading.line.words[-1], reading.words)

    def syllables(self, text: str) -> int:
        """Whether or not it would do."""
        with suppress(SlmgError):
            return sum(line.syllables for line in parse_lyric(text, self.song.request.say))
        return 0

    def guidance(self, texts: Collection[str]) -> list[float]:
        """It grows over a song's first words, or most sad songs would open with "I'm sorry"."""
        if self.song.hear is None:
            return [0.0] * len(texts)
        latest = [(*self.before, *self.read(text).words)[-_HEARD:] for text in texts]
        if unheard := [words for words in dict.fromkeys(latest) if words not in self._heard]:
            self._heard |= zip(unheard, self.song.hear(unheard).tolist(), strict=True)
        return [self._heard[words] * len(words) / _HEARD for words in latest]

    def offer(self, text: str, fluency: float = 0.0) -> Offer | None:
        """`fluency` is the lyricist's own score for the line. None is a refusal."""
        mark = text[-1] if text.endswith((",", ".", ";")) and not text.endswith("..") else ""
        sung = text.removesuffix(mark)
        new = sung.removeprefix(self.goal.opening)
        if (
            not (sung.startswith(self.goal.opening) and _SINGABLE.fullmatch(new))
            or self.finished(sung) == REFUSED
        ):
            return None
        line, [guidance] = self.read(sung).line, self.guidance([sung])
        misses_rhyme = bool(self.goal.rhyme) and self.best_rhyme(line.words[-1])[0] >= self.goal.insistence
        return Offer(self.finished(sung) + guidance + fluency, line, mark, misses_rhyme)
