"""Beam search for one line, token by token. A language model proposes, and a `LineJudge` steers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from slmg_hf.lyrics.habits import Margins
from slmg_hf.lyrics.judge import LineJudge, Offer
from slmg_hf.lyrics.vocabulary import MARKS, TokenVocabulary
from slmg_hf.lyrics.word_rules import last_word_extra
from slmg_hf.runtime.scores import best, log_total
from slmg_hf.stopping import check_stop

_LIKELIEST = 3  # times the search's width: the tokens that each beam offers
_LONGEST_LAST_WORD = 3  # syllables, of one that is sought out to end the line
_HOPELESS = 9.0  # nats behind the best, at which a beam loses the place that its phrase would earn it
_USUAL_WIDTH = 6  # beams. A wider search has wider `Margins`
_SURE_END = -2.0  # the log-probability of a line break that is good enough. Any shortfall counts double
_WEIGHED = 5  # times the search's width: the likeliest of those that the judge weighs
_FAMILY, _FAMILY_WORDS = 2, 2  # so many beams may open with the same few words, or soon all would
_HALF_A_WORD = 1.0  # nats that the rest of a word usually costs
_TO_FINISH = 2.0  # nats that ending a line costs at the least
_NOISE = 0.6  # of the temperature, in choosing the beams. Finished lines are ranked without it
_MID_LINE_COMMA = np.log(0.3)  # a comma with no line break is a weak sign that a line could end
_MOST_TOKENS_A_SYLLABLE = 3


class LanguageModel(Protocol):
    def __call__(self, parents: Sequence[int], tokens: Sequence[int]) -> np.ndarray:
        """Log-probabilities of the next token, for rows that each add one to a row of the last call."""


@dataclass(frozen=True)
class _Beam:
    text: str
    log_prob: float = 0.0
    last_word: float = 0.0  # the log-probability of its last word
    unread: tuple[int, ...] = ()  # tokens that the model has yet to read. `log_prob` counts only the first
    row: int = 0  # its parent's, in the model's last call

    @property
    def ending_score(self) -> float:
        """A last word that surprises counts double. One that was only expected as a rhyme earns nothing."""
        return min(0.0, float(last_word_extra(self.last_word)))


class _Ranked(NamedTuple):
    score: float
    beam: _Beam


def _likeliest(log_probs: np.ndarray, tokens: np.ndarray, count: int) -> list[int]:
    return tokens[best(log_probs[tokens], count)[1]].tolist() if len(tokens) else []


class LineSearch:
    """`width` beams go on, and half as many more are kept for the way that they would end the line."""

    def __init__(
        self,
        vocabulary: TokenVocabulary,
        judge: LineJudge,
        rng: np.random.Generator,
        width: int,
        temperature: float,
    ) -> None:
        self.vocabulary, self.judge, self.goal = vocabulary, judge, judge.goal
        self.rng, self.width, self.noise = rng, width, _NOISE * temperature
        habits, widening = judge.song.habits, max(1, width / _USUAL_WIDTH)
        self.least_cost = habits.least_cost
        self.margins = Margins(*(widening * each for each in habits.margins))
        costs = [
            cost + self.goal.insistence * vocabulary.rhyme_faults(partner.phones)
            for partner, cost in self.goal.rhymes
        ]
        self.rhyme_costs = np.min(costs or [np.zeros(len(vocabulary.words))], axis=0)

    def _last_words(self, syllables: int, log_probs: np.ndarray) -> list[int]:
        """Tokens that would end a line that has so many syllables, and keep its rhyme."""
        vocabulary, lengths = self.vocabulary, self.goal.lengths
        if syllables + _LONGEST_LAST_WORD < lengths[0]:
            return []
        totals = syllables + vocabulary.syllables
        if not (fits := np.flatnonzero((lengths[0] <= totals) & (totals <= lengths[-1]))).size:
            return []
        likely = log_probs[vocabulary.words[fits]]
        scores = likely + last_word_extra(likely) - self.rhyme_costs[fits]
        return vocabulary.words[fits[best(scores, self.width)[1]]].tolist()

    def _extended(self, beam: _Beam, row: int, log_probs: np.ndarray, text: str, *tokens: int) -> _Beam:
        log_prob = float(log_probs[tokens[0]])
        last_word = log_prob + (0 if text.startswith(" ") else beam.last_word)
        return _Beam(
            beam.text + text, beam.log_prob + min(log_prob, -self.least_cost), last_word, tokens, row
        )

    def _children(self, beam: _Beam, row: int, log_probs: np.ndarray) -> Iterator[tuple[_Beam, bool]]:
        """Each way to go on, and whether the judge must see it however unlikely it is."""
        vocabulary = self.vocabulary
        if beam.unread:
            log_prob = beam.log_prob + float(log_probs[beam.unread[0]])
            yield _Beam(beam.text, log_prob, beam.last_word, beam.unread, row), True
            return
        reading = self.judge.read(beam.text)
        is_open = reading.is_whole and reading.syllables < self.goal.lengths[-1]
        kinds = [vocabulary.next_words] * is_open if beam.text else [vocabulary.openings]
        if beam.text[-1:].isalpha() and beam.text != self.goal.opening:
            kinds.append(vocabulary.word_rests)
        likely = [token for kind in kinds for token in _likeliest(log_probs, kind, _LIKELIEST * self.width)]
        sought = self._last_words(reading.syllables, log_probs) if is_open else []
        phrases = list(reading.missing) if is_open else []
        if not (beam.text or vocabulary.is_plain):  # a line's first word has other tokens
            phrases, sought = [*phrases, *(vocabulary.texts[token].strip() for token in sought)], []
        for token in dict.fromkeys([*likely, *sought]):
            yield self._extended(beam, row, log_probs, vocabulary.texts[token], token), token in sought
        for phrase in phrases:
            text = f" {phrase}" if beam.text or vocabulary.is_plain else phrase[0].upper() + phrase[1:]
            yield self._extended(beam, row, log_probs, text, *vocabulary.spell(text)), True

    def _shortlist(self, children: list[tuple[_Beam, bool]]) -> list[_Beam]:
        """Those that the judge allows, of the likeliest and of those that it must see."""
        beams: dict[str, _Beam] = {}
        for beam, must_be_seen in sorted(children, key=lambda child: -child[0].log_prob):
            has_room = must_be_seen or len(beams) < _WEIGHED * self.width
            if has_room and self.judge.read(beam.text).score > -np.inf:
                beams.setdefault(beam.text, beam)
        return list(beams.values())

    def _going_on(self, ranked: list[_Ranked], best_score: float) -> list[_Beam]:
        """Beams that have a wanted phrase and beams that lack it each get half of the places."""
        noisy = sorted(ranked, key=lambda each: -each.score - self.noise * self.rng.gumbel())
        families, rivals, places = Counter[object](), Counter[bool](), []
        for score, beam in noisy:
            reading = self.judge.read(beam.text)
            has_phrase = reading.missing != self.goal.phrases
            family = reading.words[: self.judge.given + _FAMILY_WORDS], has_phrase
            is_near = score > best_score - (self.margins.with_phrase if has_phrase else self.margins.going_on)
            is_crowded = families[family] >= _FAMILY or score < best_score - _HOPELESS
            places.append((is_crowded, 0 if is_crowded else rivals[has_phrase], is_near, beam))
            families[family] += 1
            rivals[has_phrase] += not is_crowded
        chosen = sorted(places, key=lambda place: place[:2])[: self.width]
        return [beam for *_, is_near, beam in chosen if is_near]

    def _closing(self, ranked: list[_Ranked], best_going_on: float, to_beat: float) -> list[_Beam]:
        """Beams that could end the line here. Only the model's next call tells whether it agrees."""
        goal, ranked = self.goal, sorted(ranked, key=lambda each: -each.score)
        margins, is_in_rhyme = self.margins, bool(goal.rhyme or goal.is_answered)
        floor = max(
            to_beat - margins.in_rhyme * is_in_rhyme,
            best_going_on - margins.ending - goal.insistence * is_in_rhyme,
            *(each.score - margins.among_endings for each in ranked[:1]),
        )
        room = self.width if goal.is_answered else (self.width + 1) // 2
        return [beam for score, beam in ranked[:room] if score > floor]

    def _survivors(self, beams: list[_Beam], to_beat: float) -> list[_Beam]:
        going_on, ending = [], []
        for beam, guidance in zip(beams, self.judge.guidance([beam.text for beam in beams]), strict=True):
            reading, score = self.judge.read(beam.text), beam.log_prob + guidance
            if reading.syllables < self.goal.lengths[-1] or not reading.is_whole:
                going_on.append(_Ranked(score + reading.score - _HALF_A_WORD * (not reading.is_whole), beam))
            if not beam.text.endswith(MARKS):
                ending.append(_Ranked(score + self.judge.finished(beam.text) + beam.ending_score, beam))
        going_on = [each for each in going_on if each.score - _TO_FINISH > to_beat]
        best_score = max((each.score for each in going_on), default=-np.inf)
        closing = self._closing(ending, best_score, to_beat)
        return list(dict.fromkeys([*closing, *self._going_on(going_on, best_score)]))

    def _ending(self, log_probs: np.ndarray) -> tuple[str, float]:
        """The likeliest mark to end on, and the model's belief that a line and a thought could end here."""
        vocabulary, marks = self.vocabulary, {}
        for mark, tokens in vocabulary.line_ends.items():
            alone = log_probs[vocabulary.lone_marks.get(mark, [])] + _MID_LINE_COMMA * (mark == ",")
            marks[mark] = float(log_total(np.append(log_probs[tokens], alone)))
        line_ends = float(log_total(np.array(list(marks.values()))))
        sentence_ends = float(log_total(log_probs[vocabulary.sentence_ends]))
        doubt = min(0.0, sentence_ends - self.goal.sure_stop) + min(0.0, line_ends - _SURE_END)
        return "" if vocabulary.is_plain else max(marks, key=marks.__getitem__), line_ends + doubt

    def _finished(self, beam: _Beam, log_probs: np.ndarray) -> list[Offer]:
        if beam.unread or self.judge.finished(beam.text) == -np.inf or beam.text.endswith(MARKS):
            return []
        mark, belief = self._ending(log_probs)
        fluency = beam.log_prob + beam.ending_score + belief
        offer = self.judge.offer(beam.text + mark, fluency)
        return [offer] if offer else []

    def run(self, model: LanguageModel, log_probs: np.ndarray) -> list[Offer]:
        """The lines that it found, the best first. `log_probs` is [1, tokens], for where they begin."""
        beams, offers = [_Beam(self.goal.opening)], list[Offer]()
        for _ in range(_MOST_TOKENS_A_SYLLABLE * (self.goal.lengths[-1] + 1)):
            check_stop()
            children = [
                child for row, beam in enumerate(beams) for child in self._children(beam, row, log_probs[row])
            ]
            to_beat = max((offer.score for offer in offers), default=-np.inf)
            if not (beams := self._survivors(self._shortlist(children), to_beat)):
                break
            log_probs = model([beam.row for beam in beams], [beam.unread[0] for beam in beams])
            beams = [_Beam(beam.text, beam.log_prob, beam.last_word, beam.unread[1:]) for beam in beams]
            offers += [
                offer for each in zip(beams, log_probs, strict=True) for offer in self._finished(*each)
            ]
        return sorted(offers, key=lambda offer: -offer.score)
