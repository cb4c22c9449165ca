"""The LogitsProcessor that keeps the syllables to real words, and carries out the rules for words."""

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from slmg_hf.decoding.beams import RHYME, WORD, Beams
from slmg_hf.decoding.lexicon import LONGEST_WORD, Lexicon
from slmg_hf.decoding.plan import NONE, Plan
from slmg_hf.decoding.word_rules import ASKED_RHYME, WordRules

_WORN, _USUAL_RHYME = 0.3, 2.0  # more of either bends the grammar


def asked_words(plan: Plan) -> set[str]:
    return {syllable.plain for syllable in plan.syllables if syllable}


class RealWordsLogitsProcessor(LogitsProcessor):
    """Gives a syllable the score of the best word that it leads to and that fits in the line.

    So a word that a rule forbids is never begun, and no beam is left stuck inside one.
    """

    def __init__(self, beams: Beams, lexicon: Lexicon, rules: WordRules | None) -> None:
        self.beams, self.lexicon, self.rules = beams, lexicon, rules
        if rules:
            self.allowed = {
                plan: rules.allowed(plan.request.explicit, asked_words(plan))
                + _WORN * rules.worn
                + rules.set_aside(plan.request.seed)
                for plan in dict.fromkeys(beams.plans)
            }

    def _word_scores(self, row: int, begun: int) -> np.ndarray:
        beams, rules, lengths = self.beams, self.rules, self.lexicon.lengths
        plan, slot = beams.plans[row], beams.slot[row]
        room = slot["countdown"] + begun
        if rules is None:
            return np.where(lengths > room, -np.inf, 0)
        scores = rules.after(beams.words[row], self.allowed[plan], plan.request.explicit)
        if (accents := plan.slots["accent"][beams.at - begun :][:room]).any():
            scores += rules.on_beats(accents.tolist())
        if room <= LONGEST_WORD:
            rhyme, word = (
                (slot["rhyme"], 0)
                if slot["rhymes_with"] == NONE
                else beams.history[row, slot["rhymes_with"], [RHYME, WORD]]
            )
            ending = rules.ending(
                rhyme,
                rules.words[word],
                ASKED_RHYME if plan.request.rhyme else _USUAL_RHYME,
                slot["is_answered"],
            )
            scores = np.where(lengths < room, scores, np.where(lengths == room, scores + ending, -np.inf))
        return scores

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        changes = np.full(scores.shape, -np.inf, np.float32)
        for row, (tokens, given) in enumerate(
            zip(input_ids[:, -LONGEST_WORD:].tolist(), self.beams.given, strict=True)
        ):
            begun = self.lexicon.begun(tokens)
            words, starts, following = self.lexicon.branches(begun)
            if given is None and len(words):
                changes[row, following] = np.maximum.reduceat(
                    self._word_scores(row, len(begun))[words], starts
                )
        return scores + torch.from_numpy(changes)
