"""Transformers' own LogitsProcessors for the syllables, as a GenerationConfig asks for them."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers import LogitsProcessor

from slmg_hf.checks import refusal
from slmg_hf.errors import SlmgError

_Makers = Mapping[str, Callable[[Any], LogitsProcessor]]
_CHANGES: _Makers = {
    "sequence_bias": transformers.SequenceBiasLogitsProcessor,
    "repetition_penalty": lambda penalty: transformers.RepetitionPenaltyLogitsProcessor(float(penalty)),
    "no_repeat_ngram_size": transformers.NoRepeatNGramLogitsProcessor,
    "bad_words_ids": transformers.NoBadWordsLogitsProcessor,
    "suppress_tokens": transformers.SuppressTokensLogitsProcessor,
}
_CUTS: _Makers = {  # in Transformers' order
    "top_h": transformers.TopHLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
    "typical_p": transformers.TypicalLogitsWarper,
    "epsilon_cutoff": transformers.EpsilonLogitsWarper,
    "eta_cutoff": transformers.EtaLogitsWarper,
}
_IDLE_AT_ONE = ("repetition_penalty", "top_p", "typical_p")  # the others do nothing at 0
STOCK_FIELDS = (*_CHANGES, *_CUTS)


class _Cut(LogitsProcessor):
    """Forbids what the warpers would at this temperature, and leaves the other scores as they are."""

    def __init__(self, warpers: Sequence[LogitsProcessor], temperature: float) -> None:
        self.warpers, self.temperature = transformers.LogitsProcessorList(warpers), temperature

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        chooses = scores.isfinite().any(-1)  # a row whose syllable is given has no scores
        is_cut = torch.zeros_like(scores, dtype=torch.bool)
        is_cut[chooses] = self.warpers(input_ids[chooses], scores[chooses] / self.temperature).isinf()
        return scores.masked_fill(is_cut, -torch.inf)


def _plain(name: str, value: Any) -> Any:
    """As JSON has it, since a song records it."""
    if name == "sequence_bias" and isinstance(value, Mapping):
        value = list(value.items())
    try:
        return json.loads(json.dumps(value, default=lambda array: array.tolist()))
    except (AttributeError, TypeError) as error:
        raise refusal(name, "a number or a list, as in Transformers", value) from error


def stock_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `options` that ask for a processor."""
    fields = {name: _plain(name, options[name]) for name in STOCK_FIELDS if name in options}
    return {
        name: value
        for name, value in fields.items()
        if value not in ((1,) if name in _IDLE_AT_ONE else (0, []))
    }


def _made(makers: _Makers, fields: Mapping[str, Any], vocabulary: int) -> list[LogitsProcessor]:
    """Each is tried once, since some check their value only when they are called."""
    processors = []
    for name in (name for name in makers if name in fields):
        try:
            processors.append(makers[name](fields[name]))
            processors[-1](torch.zeros(1, 1, dtype=torch.long), torch.zeros(1, vocabulary))
        except (ValueError, TypeError, LookupError, RuntimeError) as error:
            raise SlmgError(f"{name}: {' '.join(str(error).split())[:200]}") from error
    return processors


def stock_processors(fields: Mapping[str, Any], temperature: float, vocabulary: int) -> list[LogitsProcessor]:
    changes, cuts = _made(_CHANGES, fields, vocabulary), _made(_CUTS, fields, vocabulary)
    return [*changes, _Cut(cuts, temperature)] if cuts else changes
