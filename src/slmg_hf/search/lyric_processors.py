"""The LogitsProcessor that keeps the syllables to real words, and carries out the rules for words."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from slmg_hf.composing.plan import NONE, Plan
from slmg_hf.lyrics.word_rules import SongRules, WordRules
from slmg_hf.search.beams import RHYME, WORD, Beams
from slmg_hf.text.lexicon import Lexicon

_WORN, _USUAL_RHYME = 0.3, 5.0  # more of either bends the grammar
_REMEMBERED = 256  # rows of scores


def processed(processors: Sequence[LogitsProcessor], input_ids: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """As LogitsProcessorList does, without its look at each processor's signature on every call."""
    ids, result = torch.from_numpy(input_ids), torch.from_numpy(scores)
    for processor in processors:
        result = processor(ids, result)
    return result.numpy()


def _rules_of_song(plan: Plan, rules: WordRules) -> SongRules:
    typed = {syllable.plain for syllable in plan.syllables if syllable}
    tastes = _WORN * rules.worn + rules.set_aside(plan.request.seed)
    return SongRules(rules, plan.request, typed, tastes, _USUAL_RHYME)


class RealWordsLogitsProcessor(LogitsProcessor):
    """Gives a syllable the score of the best word that it leads to and that fits in the line.

    So a word that a rule forbids is never begun, and no beam is left stuck inside one.
    """

    def __init__(self, beams: Beams, lexicon: Lexicon, rules: WordRules | None) -> None:
        self.beams, self.lexicon = beams, lexicon
        self.rules = {plan: _rules_of_song(plan, rules) for plan in set(beams.plans)} if rules else {}
        self._fitting = lru_cache(_REMEMBERED)(self._fit)  # most beams and many slots ask for the same

    def _fit(
        self, plan: Plan, room: int, accents: tuple[float, ...], ending: tuple[int, str, bool]
    ) -> np.ndarray:
        """Each word's score with `room` syllables left in the line. `ending` is for `SongRules.ending`."""
        if not self.rules:
            return np.where(self.lexicon.lengths <= room, 0, -np.inf).astype(np.float32)
        rules = self.rules[plan]
        return np.maximum(*rules.fitting(range(room, room + 1), accents, rules.ending(*ending)))

    def _words_that_fit(self, row: int) -> np.ndarray:
        """Each word's score for a beam's place in its line, whatever came before it."""
        beams = self.beams
        plan, slot, begun = beams.plans[row], beams.slot[row], len(beams.begun[row])
        room = int(slot["countdown"]) + begun
        ahead = plan.slots[beams.at - begun :][:room]
        accents, rests_after = tuple(ahead["accent"].tolist()), ahead["rests_after"].tolist()
        if slot["rhymes_with"] == NONE:
            sound, partner = slot["rhyme"], ""
        else:
            earlier = beams.history[row, slot["rhymes_with"]]
            sound, partner = earlier[RHYME], self.lexicon.words[earlier[WORD]]
        scores = self._fitting(plan, room, accents, (int(sound), partner, bool(slot["is_answered"])))
        if self.rules and any(rests_after):
            return scores + self.rules[plan].rules.over_rests(rests_after)
        return scores

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        beams = self.beams
        changes = np.full(scores.shape, -np.inf, np.float32)
        for row, (plan, begun) in enumerate(zip(beams.plans, beams.begun, strict=True)):
            if beams.given[row] is None:
                words = self._words_that_fit(row)
                if self.rules:
                    words = words + self.rules[plan].after(beams.words[row])
                branches = self.lexicon.branches(begun)
                np.maximum.at(changes[row], branches.tokens, words.take(branches.words))
        changes += scores.numpy()
        return torch.from_numpy(changes)
