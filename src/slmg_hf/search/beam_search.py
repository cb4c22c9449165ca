"""Sentimental Beam Search, as in section 4.4 and Figure 4.3 of Bao's thesis.

A beam is a piece of music (S, M) of length t. Four steps make the pieces of length t + 1:

1. `offer_syllables`: b1 syllables x_i for each beam, by equation 4.12.
2. `offer_notes`: b2 notes y_j for each of those, by equation 4.13.
3. `judge_pairs`: the probability of the sentiment e with each pair (x_i, y_j) added, by equation 4.14.
4. `keep_best`: b3 pieces survive.

Ours adds two steps. Most of the work is in writing notes, so after step 1 `shortlist` keeps only the b3
syllables that are best by their words. After step 4, `add_melismas` may put further notes on a syllable.

How candidates are picked and ranked is left to a `RankingRule`: the thesis's, or ours. Many songs are
searched at once. A row of an array is one beam of one song, and all rows are at the same slot.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Event

import numpy as np
import torch
from tqdm import tqdm
from transformers import LogitsProcessor

from slmg_hf.composing.plan import MOST_NOTES, NONE, Draft
from slmg_hf.errors import SlmgError
from slmg_hf.music.steps import PITCHES
from slmg_hf.runtime.scores import log_sigmoid
from slmg_hf.search.beams import GAPS, TOKEN, Beams
from slmg_hf.search.lyric_processors import processed
from slmg_hf.search.note_rules import NoteRule, NoteRules, ruled
from slmg_hf.search.offers import NoteOffers, Survivors, SyllableOffers
from slmg_hf.search.protocols import Generator, Judge
from slmg_hf.search.ranking import RankingRule
from slmg_hf.search.watching import UNWATCHED, Watch, Watchers
from slmg_hf.stopping import check_stop
from slmg_hf.text.lexicon import Lexicon

_WORD_BONUS = 2.0  # nats. Without it long words win, since their later syllables cost almost nothing


@dataclass
class SentimentalBeamSearch:
    beams: Beams
    generator: Generator  # the thesis's G
    judge: Judge  # its classifier C
    rule: RankingRule
    lexicon: Lexicon
    syllable_processors: Sequence[LogitsProcessor] = ()
    note_rules: NoteRules = field(default_factory=NoteRules)

    @torch.inference_mode()
    def run(self, stop: Event, watchers: Watchers = UNWATCHED) -> list[Draft]:
        """The best beam of each song. Another thread can set `stop`, to give the songs up.

        A song that `watchers` stop has a draft that is shorter than its plan.
        """
        beams, drafts = self.beams, dict[int, Draft]()
        watch = Watch(beams, watchers)
        self.generator.start(beams)
        for at in tqdm(range(beams.length), "Composing", unit="note", delay=2, leave=False, disable=None):
            if stop.is_set():
                return []
            check_stop()
            if beams.is_out_of_earshot[at]:
                self.copy_slot()
            else:
                self.search_slot()
            beams.advance()
            ended = watch.stopped() | {row: beams.draft(row) for row in beams.finished_rows()}
            for row in ended.keys() - drafts.keys():
                if np.isinf(self.rule.scores[row]):
                    raise SlmgError("no words that the model knows fit this song")
                drafts[row] = ended[row]
            watch.stream(beams.rows[:1] if drafts else beams.rows[np.isfinite(self.rule.scores)])
            if len(drafts) == beams.songs:
                break
        return [drafts[row] for row in sorted(drafts)]

    def search_slot(self) -> None:
        self.rule.begin_slot(self.beams.at)
        syllables = self.shortlist(self.offer_syllables())
        notes = self.offer_notes(syllables)
        verdicts = self.judge_pairs(syllables, notes)
        self.keep_best(syllables, notes, verdicts)
        self.add_melismas()

    def copy_slot(self) -> None:
        """Take a given syllable and its given notes, without showing them to the models."""
        beams, syllables = self.beams, self.offer_syllables()
        beams.look_back()
        notes = NoteOffers(beams.given_steps()[:, None, None], np.zeros((len(beams.rows), 1, 1)))
        only_offers = np.zeros_like(beams.rows)
        beams.take(Survivors(beams.rows, only_offers, only_offers), syllables, notes)

    def offer_syllables(self) -> SyllableOffers:
        """Step 1, by equation 4.12: p(s_t+1 = x_i | S). A syllable that the user gave is the only offer."""
        beams = self.beams
        if None not in beams.given:
            only = [[syllable] for syllable in beams.given if syllable]
            return SyllableOffers(only, np.zeros((len(only), 1)), self.lexicon)

        log_probs = self.generator.syllable_scores()  # [rows, vocabulary]
        with_rules = processed(self.syllable_processors, beams.history[:, : beams.at, TOKEN], log_probs)
        tokens = self.rule.pick_syllables(with_rules)  # [rows, b1]
        offered = beams.rows[:, None], tokens
        log_probs, with_rules = log_probs[offered], with_rules[offered]

        # The rules score whole words, so they count once, at a word's end, unless they forbid it.
        counts_now = self.lexicon.closes[tokens] | np.isinf(with_rules)
        scores = np.where(counts_now, with_rules.astype(float) + _WORD_BONUS, log_probs)
        scores[beams.ends_line] += self.rule.line_end_extra(log_probs[beams.ends_line])

        syllables = []
        for row, (given, own) in enumerate(zip(beams.given, tokens.tolist(), strict=True)):
            if given:
                syllables.append([given] * len(own))
                scores[row, 0], scores[row, 1:] = 0, -np.inf
            else:
                syllables.append([self.lexicon.syllable(beams.begun[row], token) for token in own])
        return SyllableOffers(syllables, scores, self.lexicon)

    def shortlist(self, syllables: SyllableOffers) -> SyllableOffers:
        """Where the rule makes a shortlist, each row becomes one of its song's best offers."""

        def judge() -> np.ndarray:
            no_notes = np.full((*syllables.tokens.shape, 1, 3), NONE)
            return self._verdicts(syllables, no_notes)[..., 0]

        has_choices = syllables.tokens.shape[1] > 1
        if not (has_choices and (shortlist := self.rule.pick_shortlist(syllables, judge))):
            return syllables
        self.generator.reorder(shortlist.parents)
        if self._is_guided:
            self.judge.reorder(shortlist.parents)
        self.beams.reorder(shortlist.parents)
        return syllables.only(shortlist)

    def offer_notes(self, syllables: SyllableOffers) -> NoteOffers:
        """Step 2, by equation 4.13: p(m_t+1 = y_j | S, M). Here S already has the syllable on offer."""
        self.beams.look_back()
        gap_scores = self.generator.gap_scores(self.beams, syllables)  # [rows, b1, gaps]
        accents = syllables.accents(self.beams.word_is_begun)
        gap_scores = ruled(self.note_rules.gap, accents, gap_scores)
        offers = self.rule.pick_notes(gap_scores, self._rest_and_pitch_scores)
        if (is_given := self.beams.has_given_notes).any():
            offers.notes[is_given] = self.beams.given_steps()[is_given, None, None]
            offers.scores[is_given] = 0
        return offers

    def judge_pairs(self, syllables: SyllableOffers, notes: NoteOffers) -> np.ndarray:
        """Step 3, by equation 4.14: log p(e | (S, M) || (x_i, y_j)), as [rows, b1, b2]."""
        return self._verdicts(syllables, notes.notes)

    def keep_best(self, syllables: SyllableOffers, notes: NoteOffers, verdicts: np.ndarray) -> None:
        """Step 4: b3 of each song's b3 · b1 · b2 candidates become its beams."""
        survivors = self.rule.pick_survivors(syllables, notes, verdicts)
        self.generator.keep(survivors)
        if self._is_guided:
            self.judge.keep(survivors)
        self.beams.take(survivors, syllables, notes)

    def add_melismas(self) -> None:
        """Add notes to each beam's syllable, one at a time, until the generator ends it."""
        beams, rules = self.beams, self.note_rules
        is_open, no_gaps = ~beams.has_given_notes, np.zeros_like(beams.rows)

        def pick(under: Sequence[NoteRule], gaps: np.ndarray, scores: np.ndarray) -> np.ndarray:
            return self.rule.pick_one(ruled(under, GAPS[gaps][:, None], scores[:, None])[:, 0])

        while is_open.any() and beams.notes_so_far < MOST_NOTES:
            gap_scores, pitch_scores, length_scores = self.generator.melisma_scores(beams)
            beams.sung.lengths[is_open] = GAPS[self.rule.pick_one(length_scores)][is_open]
            gaps = pick(rules.further_gap, no_gaps, gap_scores)
            is_open &= beams.may_go_on & (gaps > 0)
            if is_open.any():
                pitches = PITCHES[0] + pick(rules.pitch, gaps, pitch_scores)
                beams.add_note(is_open, beams.landings[beams.rows, gaps], pitches)

    @cached_property
    def _is_guided(self) -> bool:
        return self.rule.asks_classifier and bool(self.beams.sentiment_signs.any())

    def _verdicts(self, syllables: SyllableOffers, notes: np.ndarray) -> np.ndarray:
        if not self._is_guided:
            return np.zeros(notes.shape[:3])
        odds_of_positive = self.judge.log_odds(syllables.syllables, notes)
        return log_sigmoid(self.beams.sentiment_signs[:, None, None] * odds_of_positive)

    def _rest_and_pitch_scores(self, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rest of equation 4.13, once gaps [rows, b1, n] are picked."""
        rests, pitches = self.generator.rest_and_pitch_scores(self.beams, gaps)
        ticks = GAPS[gaps].reshape(len(gaps), -1)  # the rules take a row's candidates as one list

        def under(rules: Sequence[NoteRule], scores: np.ndarray) -> np.ndarray:
            return ruled(rules, ticks, scores.reshape(*ticks.shape, -1)).reshape(scores.shape)

        return under(self.note_rules.rest, rests), under(self.note_rules.pitch, pitches)
