"""What makes a word a good or a forbidden next one. Scores are in nats, one for each word of a vocabulary."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from operator import and_
from typing import Any

import numpy as np

from slmg_hf.copy_filter import CopyFilter, code
from slmg_hf.lyrics.rhymes import Rhymes
from slmg_hf.request import Request
from slmg_hf.text.spoken import is_abbreviation
from slmg_hf.text.unwanted import is_unwanted, unwanted_after
from slmg_hf.text.word import CLINGING_WORDS, FUNCTION_WORDS, STRESSED, Word

MEMORY = 48  # words that the rules look back on
_ASKED_RHYME = 60.0  # against a word that breaks a scheme that the user gave
_LAST_WEIGHT, _USUAL_LAST = 2.0, -2.0  # of a line's last word, and its usual log-probability
_REPEATED_WORD, _REPEATED_PAIR, _REPEATED_FUNCTION_WORD = -4.0, -2.0, -1.0
_WEAK_ENDING, _WRONG_STRESS = -1.5, 4.0
_BROKEN_WORD = -15.0  # for each rest inside a word
_SHORT_WORD_ACCENT = 0.3  # a word of one syllable can take almost any beat
_WORN_RANK, _RANK_OFFSET = 150, 20  # words above this rank are worn, the more so the higher they stand
_STAPLES, _SET_ASIDE, _SHARE_SET_ASIDE = 450, -12.0, 0.6
_CONJUNCTIONS = ("and", "but", "or", "'cause", "cause", "because", "so", "that", "of", "to")  # open no song
_GRAMMAR = FUNCTION_WORDS.union(
    CLINGING_WORDS,
    """what this there then through not all out off now how why who one own too yes any get got let way
    may""".split(),
)
_LETTERS = re.compile("(?!h?m+$)[^aeiouy]+")  # such as "tv" and "mr", but no hum
_FORBIDDEN_IF = np.array([0, -np.inf], np.float32)  # looked up by a truth value
_LONGEST = 6  # syllables of a word whose stress is weighed


def accent(sign: np.ndarray | int, in_long_word: np.ndarray | bool) -> np.ndarray:
    """How much syllables want a strong beat (up to 1) or a weak one (down to -1), by their stress's sign."""
    return sign * np.where(in_long_word, 1.0, _SHORT_WORD_ACCENT)


def last_word_extra(log_probs: Any) -> Any:
    """What makes a line's last word count more. A rhyme bends sense there, and no later word can mend it."""
    return (_LAST_WEIGHT - 1) * (log_probs - _USUAL_LAST)


def is_letters(word: str) -> bool:
    """Whether a word is not sung as it is written, but spelt out or said in full."""
    return bool(_LETTERS.fullmatch(word)) or is_abbreviation(word)


def stress_score(words: Sequence[Word], accents: Sequence[float]) -> float:
    """For the words of a line, on notes with these accents."""
    syllables = [
        (1 if each == STRESSED else -1, len(word.stress) > 1) for word in words for each in word.stress
    ]
    pairs = zip(syllables, accents, strict=False)
    return _WRONG_STRESS * sum(min(0.0, float(accent(*syllable)) * beat) for syllable, beat in pairs)


def rest_score(words: Sequence[Word], rests_after: Sequence[bool]) -> float:
    """For the words of a line, on a tune that rests after some syllables."""
    goes_on = [at < len(word.stress) for word in words for at in range(1, len(word.stress) + 1)]
    return _BROKEN_WORD * sum(map(and_, goes_on, rests_after))


def _padded(values: Iterable[float]) -> list[float]:
    return [*values, *[0] * _LONGEST][:_LONGEST]


class WordRules:
    """What holds of a vocabulary's words in any song."""

    def __init__(
        self,
        words: Sequence[str],
        stresses: Sequence[Sequence[bool]],
        last_sounds: np.ndarray,
        copy_filter: CopyFilter,
    ) -> None:
        """`words` are in order, the commonest first. `last_sounds` has the id of each one's `Word.rhyme`."""
        self.words, self.stresses, self.last_sounds = words, stresses, last_sounds
        self.ids = {word: number for number, word in enumerate(words)}
        self.lengths = np.array([len(each) for each in stresses])
        self.copy_filter, self._codes = copy_filter, np.array([code(word) for word in words])
        self._letters = np.array([is_letters(word) for word in words])
        self._unwanted = np.array([is_unwanted(word) for word in words])

        ranks = np.arange(len(words)) + _RANK_OFFSET
        is_content = np.array([word not in FUNCTION_WORDS for word in words])
        self.worn = np.log(np.minimum(1, ranks / _WORN_RANK), dtype=np.float32) * is_content
        self._is_staple = np.array(
            [len(word) > 2 and "'" not in word and word not in _GRAMMAR for word in words[:_STAPLES]]
        )

        signs = np.array([_padded(1 if stressed else -1 for stressed in each) for each in stresses])
        self._accents = accent(signs, self.lengths[:, None] > 1).astype(np.float32)  # [words, syllables]
        is_clinging = np.array([word in CLINGING_WORDS for word in words])
        ends_weakly = np.array([not (each and each[-1]) for each in stresses])
        self._endings = np.where(is_clinging, -np.inf, _WEAK_ENDING * ends_weakly).astype(np.float32)
        self.rhymes = Rhymes(words, last_sounds, ~is_clinging & ~ends_weakly)
        self.ending = lru_cache(128)(self._ending)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Its caches cannot be pickled, as `datasets.map` would need."""
        return WordRules, (self.words, self.stresses, self.last_sounds, self.copy_filter)

    def known(self, words: Iterable[str]) -> list[int]:
        """The ids of those words that the vocabulary has."""
        return [self.ids[word] for word in words if word in self.ids]

    def allowed(self, explicit: bool, asked: Collection[str]) -> np.ndarray:
        """Forbids slurs and profanity, unless asked for, and words whose letters would share a note."""
        scores = _FORBIDDEN_IF.take(self._letters if explicit else self._letters | self._unwanted)
        scores[self.known(asked)] = 0
        return scores

    def set_aside(self, seed: int) -> np.ndarray:
        """Discourages a random share of the commonest content words, or every song would love or cry."""
        is_chosen = np.random.default_rng([seed, _STAPLES]).random(len(self._is_staple)) < _SHARE_SET_ASIDE
        scores = np.zeros(len(self.words), np.float32)
        scores[: len(is_chosen)] = _SET_ASIDE * (is_chosen & self._is_staple)
        return scores

    def after(self, history: Sequence[str], explicit: bool) -> np.ndarray:
        """Forbids copying, loops and unwanted phrases, and discourages saying a thing twice."""
        recent = history[-MEMORY:]
        scores = _FORBIDDEN_IF.take(self.copy_filter.refused_words(recent)).take(self._codes)
        changes = repetition(history) | dict.fromkeys(unwanted_after(recent, explicit), -np.inf)
        for word, change in changes.items():
            if word in self.ids:
                scores[self.ids[word]] += change
        return scores

    def on_beats(self, accents: Sequence[float]) -> np.ndarray:
        """For a word that starts on notes with these accents."""
        agreement = self._accents * np.array(_padded(accents), np.float32)
        return _WRONG_STRESS * np.minimum(0, agreement).sum(1)

    def over_rests(self, rests_after: Sequence[bool]) -> np.ndarray:
        """For a word that starts on notes of which these are followed by a rest."""
        rests_inside = np.cumsum([0, 0, *rests_after], dtype=np.float32)  # by a word's length
        return _BROKEN_WORD * rests_inside.take(self.lengths, mode="clip")

    def _ending(self, last_sound: int, partner: str, insistence: float, is_answered: bool) -> np.ndarray:
        """For a line's last word. It rhymes with the word `partner`, unless that one's `last_sound` is 0."""
        scores = self._endings.copy()
        if is_answered:
            scores += self.rhymes.hard_to_rhyme
        if last_sound:
            scores += self.rhymes.answering(last_sound, partner, insistence)
            # A rhyme on a weak syllable is hardly heard, so there a weak ending counts twice.
            scores += np.where(self.last_sounds == last_sound, self._endings, 0)
        if last_sound or is_answered:
            scores += self.rhymes.doubtful
        return scores


def repetition(history: Sequence[str]) -> dict[str, float]:
    """The score of each word that would repeat something in `history`."""
    far_back = _completing_earlier_runs(history) if len(history) > MEMORY else []
    return _recent_repetition(history[-MEMORY:]) | dict.fromkeys(far_back, -np.inf)


def _recent_repetition(history: Sequence[str]) -> dict[str, float]:
    changes = dict.fromkeys(history[-4:], _REPEATED_FUNCTION_WORD)
    for word, count in Counter(history).items():
        if word not in FUNCTION_WORDS:
            changes[word] = _REPEATED_WORD * count**2
    for at, word in enumerate(history[:-1]):
        if word == history[-1]:  # the word that followed it then would now make the same pair
            makes_three = at > 0 and history[at - 1] == history[-2]
            at_once = at == len(history) - 3
            follower = history[at + 1]
            cost = -np.inf if makes_three or at_once else _REPEATED_PAIR
            changes[follower] = changes.get(follower, 0) + cost
    return changes | dict.fromkeys(history[-1:] or _CONJUNCTIONS, -np.inf)


def _completing_earlier_runs(history: Sequence[str]) -> list[str]:
    """The words that would make the same four come twice in a song."""
    last_three = history[-3:]
    return [
        history[at]
        for at in range(3, len(history))
        if history[at - 1] == history[-1] and history[at - 3 : at] == last_three
    ]


class SongRules:
    """The rules as one song's request sets them. Both searches choose their words through this."""

    def __init__(
        self,
        rules: WordRules,
        request: Request,
        typed: Collection[str],
        tastes: np.ndarray,
        usual_rhyme: float,
    ) -> None:
        """`tastes` are the writer's own scores for the words. `usual_rhyme` is for a scheme not asked for."""
        self.rules, self.explicit = rules, request.explicit
        self.allowed = rules.allowed(request.explicit, typed) + tastes
        self.insistence = _ASKED_RHYME if request.rhyme else usual_rhyme

    def ending(self, last_sound: int = 0, partner: str = "", is_answered: bool = False) -> np.ndarray:
        """For a line's last word, which may rhyme with an earlier `partner`, and be answered by a later."""
        return self.rules.ending(last_sound, partner, self.insistence, is_answered)

    def fitting(self, room: range, accents: Sequence[float], ending: np.ndarray) -> np.ndarray:
        """[2, words]: their scores if the line goes on after them, and if they end it.

        `room` has the numbers of syllables that would finish the line, on notes with these `accents`.
        """
        lengths = self.rules.lengths
        scores = self.allowed + self.rules.on_beats(accents) if any(accents) else self.allowed
        goes_on, ends = lengths < room[-1], (room[0] <= lengths) & (lengths <= room[-1])
        return np.where([goes_on, ends], [scores, scores + ending], np.float32(-np.inf))

    def after(self, history: Sequence[str]) -> np.ndarray:
        return self.rules.after(history, self.explicit)
