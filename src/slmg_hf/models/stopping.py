"""Where a song ends, as Transformers' lengths and stopping criteria have it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from numbers import Integral, Real
from random import Random
from typing import Any

import torch
from torch import Tensor
from transformers import EosTokenCriteria, MaxTimeCriteria, PreTrainedTokenizer, StoppingCriteria

from slmg_hf.checks import MAX_ITEMS, as_list, check_number, check_text, refusal
from slmg_hf.composing.assembly import written_lines
from slmg_hf.composing.plan import Draft, Plan
from slmg_hf.errors import SlmgError
from slmg_hf.lyrics.outline import Outline, outline_song
from slmg_hf.models.standard_options import LENGTHS
from slmg_hf.request import MAX_SYLLABLES, MAX_TEXT, Request
from slmg_hf.text import parse_lyric, plain_words
from slmg_hf.text.lexicon import Lexicon


def _bound(options: Mapping[str, Any], side: str, typed: int, default: float) -> float:
    """The "min" or "max" length that the options give, in syllables, with the `typed` ones included."""
    for name, before in ((f"{side}_new_tokens", typed), (f"{side}_length", 0)):
        if name in options:
            least = 1 + typed - before if side == "max" else 0
            check_number(name, options[name], least, MAX_SYLLABLES - before)
            return before + options[name]
    return default


def outline_within_lengths(
    text: str, request: Request, options: Mapping[str, Any]
) -> tuple[Outline, Request]:
    """No token ends a song. So unless the request gives it a shape, it runs to the most that is allowed."""
    if not (names := " and ".join(name for name in LENGTHS if name in options)):
        return outline_song(text, request, Random(request.seed)), request
    check_text("the words", text, MAX_TEXT)
    typed = sum(line.syllables for line in parse_lyric(text, request.say))
    least, most = _bound(options, "min", typed, 0), _bound(options, "max", typed, inf)
    is_fixed = request.syllables or request.line_syllables or request.form
    if least > most:
        raise SlmgError(f"{names} leave a song no length")
    if most < inf and not (is_fixed or request.lines):
        request = replace(request, syllables=int(most))
    outline = outline_song(text, request, Random(request.seed))
    if least <= (length := sum(line.length for line in outline.lines)) <= most:
        return outline, request
    if is_fixed:
        raise SlmgError(f"the song that is asked for has {length} syllables, which is outside {names}")
    request = replace(request, syllables=int(min(max(length, least), most)))
    return outline_song(text, request, Random(request.seed)), request


class _StopWords(StoppingCriteria):
    """Stops once the latest syllable has completed one of these texts."""

    def __init__(self, texts: Sequence[str], tokenizer: PreTrainedTokenizer) -> None:
        self.texts, self.tokenizer = [" ".join(plain_words(text)) for text in texts], tokenizer
        if not all(self.texts):
            raise refusal("stop_strings", "words, since the syllables have no marks or line breaks", texts)

    def _count(self, ids: Tensor) -> Tensor:
        return torch.tensor([sum(map(each.count, self.texts)) for each in self.tokenizer.batch_decode(ids)])

    def __call__(self, input_ids: Tensor, scores: Any, **kwargs: Any) -> Tensor:
        return self._count(input_ids) > self._count(input_ids[:, :-1])


def criteria_of(options: Mapping[str, Any], tokenizer: PreTrainedTokenizer) -> list[StoppingCriteria]:
    """Those that the fields of a GenerationConfig ask for."""
    criteria = []
    if "max_time" in options:
        check_number("max_time", options["max_time"], 0, 10**6, Real)
        criteria.append(MaxTimeCriteria(options["max_time"]))
    if ids := as_list("eos_token_id", options.get("eos_token_id", ()), MAX_ITEMS, Integral):
        for each in ids:
            check_number("eos_token_id", each, 0, len(tokenizer) - 1)
        criteria.append(EosTokenCriteria(ids))
    if texts := as_list("stop_strings", options.get("stop_strings", ()), MAX_ITEMS, str):
        for each in texts:
            check_text("stop_strings", each, MAX_TEXT)
        criteria.append(_StopWords(texts, tokenizer))
    return criteria


def cut_short(plan: Plan, draft: Draft, lexicon: Lexicon) -> Outline:
    """The outline of a song that has just the words of a draft which was stopped."""
    left, stanzas = len(draft.tokens), []
    for stanza in plan.outline.stanzas:
        lines = []
        for line in stanza.lines:
            if left > 0:
                lines.append(replace(line, length=min(line.length, left)))
            left -= line.length
        if lines:
            stanzas.append(replace(stanza, lines=tuple(lines)))
    order = plan.outline.order[: plan.outline.order.index(len(stanzas) - 1) + 1]
    outline = replace(plan.outline, stanzas=tuple(stanzas), order=order)
    written = written_lines(replace(plan, outline=outline), draft, lexicon)
    pairs = zip(outline.lines, written, strict=True)
    return outline.with_lines([replace(line, given=words, is_included=False) for line, words in pairs])
