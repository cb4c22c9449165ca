"""Beam search for one line of a lyric, word by word, under a language model that has tokens of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from slmg_hf.decoding.word_rules import WordRules
from slmg_hf.errors import SlmgError

_TOP_K = 40
_SYLLABLE = 3.2  # nats that a syllable usually costs, given back so that beams of different lengths compare
_OFF_LENGTH = 0.7  # nats for each syllable more or fewer than the aim
_ENDING_WEIGHT = 1.5  # of the model's belief that the line is complete
_CLOSING_BEAMS = 4


class LanguageModel(Protocol):
    def __call__(self, parents: Sequence[int], tokens: Sequence[int]) -> np.ndarray:
        """Log-probabilities of the next token, for rows that each add one to a row of the last call."""


@dataclass(frozen=True)
class Vocabulary:
    rules: WordRules
    spellings: Sequence[tuple[int, ...]]  # each word's tokens
    first_tokens: np.ndarray
    shares: np.ndarray  # the log of how often a word's first token goes on to be that word
    newline: int


@dataclass(frozen=True)
class LineGoal:
    history: tuple[str, ...]  # the words before, which may have begun this line
    lengths: range  # the syllables that may be added
    aim: int
    allowed: np.ndarray
    ending: np.ndarray
    explicit: bool = False
    accents: tuple[float, ...] = ()
    required: tuple[int, ...] = ()  # words that the line must have, in a row


class _Beam(NamedTuple):
    words: tuple[str, ...]
    syllables: int
    score: float
    reward: float = 0.0  # the guidance's, which is not summed
    pending: tuple[int, ...] = ()  # tokens of its last word that the model has yet to read
    guess: float = 0.0  # what the score has assumed of those
    closing: bool = False  # its last word ends the line
    lacking: bool = False  # the required words
    row: int = 0


class LineSearch:
    def __init__(
        self,
        vocabulary: Vocabulary,
        goal: LineGoal,
        rewards: Callable[[list[tuple[str, ...]]], Sequence[float]],
        rng: np.random.Generator,
        offers: int,
        width: int,
        temperature: float,
    ) -> None:
        self.vocabulary, self.goal, self.rewards, self.rng = vocabulary, goal, rewards, rng
        self.offers, self.width, self.temperature = offers, width, temperature

    def _sample(self, scores: np.ndarray, count: int) -> list[int]:
        top = np.argpartition(-scores, min(_TOP_K, len(scores) - 1))[:_TOP_K]
        top = np.sort(top)
        keys = scores[top] / self.temperature + self.rng.gumbel(size=len(top))
        return [word for word in top[np.argsort(-keys)[:count]].tolist() if np.isfinite(scores[word])]

    def _extended(self, beam: _Beam, words: Sequence[int], score: float, closing: bool) -> _Beam:
        vocabulary = self.vocabulary
        syllables = int(sum(vocabulary.rules.lengths[word] for word in words))
        return beam._replace(
            words=(*beam.words, *(vocabulary.rules.words[word] for word in words)),
            syllables=beam.syllables + syllables,
            score=beam.score + score + _SYLLABLE * syllables,
            pending=tuple(token for word in words for token in vocabulary.spellings[word]),
            guess=vocabulary.shares[words[0]],
            closing=closing,
        )

    def _offers(self, beam: _Beam, log_probs: np.ndarray) -> list[_Beam]:
        """Words that go on, words that end the line, and the required ones."""
        vocabulary, goal, rules = self.vocabulary, self.goal, self.vocabulary.rules
        likelihoods = log_probs[vocabulary.first_tokens] + vocabulary.shares
        scores = likelihoods + rules.after((*goal.history, *beam.words), goal.allowed, goal.explicit)
        if goal.accents:
            scores += rules.on_beats(goal.accents[beam.syllables :])
        lengths, longest = beam.syllables + rules.lengths, goal.lengths[-1]
        owed = sum(rules.lengths[word] for word in goal.required) * beam.lacking
        going_on = np.where(lengths < longest + 1 - max(1, owed), scores, -np.inf)
        offers = [
            self._extended(beam, [word], going_on[word], False)
            for word in self._sample(going_on, self.offers)
        ]
        if beam.lacking:
            total, likelihood = beam.syllables + owed, likelihoods[goal.required[0]]
            for closing in [False] * int(total < longest) + [True] * (total in goal.lengths):
                score = likelihood + closing * max(-20, goal.ending[goal.required[-1]])
                offers.append(self._extended(beam._replace(lacking=False), goal.required, score, closing))
        else:
            ending = np.where(
                (goal.lengths[0] <= lengths) & (lengths <= longest), scores + goal.ending, -np.inf
            )
            ending -= _OFF_LENGTH * np.abs(lengths - goal.aim)
            offers += [self._extended(beam, [word], ending[word], True) for word in self._sample(ending, 2)]
        return offers

    def _survivors(self, waiting: list[_Beam], offers: list[_Beam]) -> list[_Beam]:
        """Beams that end the line, and those that still owe words, do not compete with the others."""
        rewards = self.rewards([(*self.goal.history, *beam.words) for beam in offers]) if offers else []
        beams = waiting + [beam._replace(reward=reward) for beam, reward in zip(offers, rewards, strict=True)]
        beams.sort(key=lambda beam: -beam.score - beam.reward)
        width = max(1, self.width // 2) if self.goal.required else self.width
        return [
            *[beam for beam in beams if beam.closing][:_CLOSING_BEAMS],
            *[beam for beam in beams if not beam.closing and not beam.lacking][:width],
            *[beam for beam in beams if beam.lacking][:width],
        ]

    def run(self, model: LanguageModel, log_probs: np.ndarray) -> tuple[str, ...]:
        """The best line's words. `log_probs` is [1, tokens], for the place where they begin."""
        beams, finished = [_Beam((), 0, 0.0, lacking=bool(self.goal.required))], []
        while beams:
            waiting, offers = [], []
            for row, (beam, following) in enumerate(zip(beams, log_probs, strict=True)):
                beam = beam._replace(row=row)
                if beam.pending:
                    waiting.append(
                        beam._replace(score=beam.score + following[beam.pending[0]] - beam.guess, guess=0)
                    )
                elif beam.closing:
                    ending = _ENDING_WEIGHT * following[self.vocabulary.newline]
                    finished.append((beam.score + beam.reward + ending, beam.words))
                else:
                    offers += self._offers(beam, following)
            if beams := self._survivors(waiting, offers):
                log_probs = model([beam.row for beam in beams], [beam.pending[0] for beam in beams])
                beams = [beam._replace(pending=beam.pending[1:]) for beam in beams]
        if not finished:
            raise SlmgError("no words that the lyricist knows fit this line")
        return max(finished)[1]
