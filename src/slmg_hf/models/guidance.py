"""Sentiment guidance for any causal language model."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessor, PreTrainedTokenizerBase

from slmg_hf.decoding.lexicon import PAD_ID
from slmg_hf.errors import SlmgError
from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.song import SENTIMENTS
from slmg_hf.text import plain_words, read_word


class SentimentLogitsProcessor(LogitsProcessor):
    """Adds strength · log p(sentiment | the latest words) to the `top_k` tokens, and drops the rest."""

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        sentiment: str,
        strength: float = 8.0,
        top_k: int = 30,
        classifier: SlmgForSentimentClassification | str = "slmg-classifier",
    ) -> None:
        if sentiment not in SENTIMENTS:
            raise SlmgError(f"sentiment must be positive or negative, not {sentiment!r}")
        if isinstance(classifier, str):
            classifier = SlmgForSentimentClassification.from_pretrained(classifier)
        self.tokenizer, self.classifier, self.strength, self.top_k = tokenizer, classifier, strength, top_k
        self.sign = 1 if sentiment == "positive" else -1
        self._spell = lru_cache(4096)(self._ids)

    def _ids(self, word: str) -> list[tuple[int, int]]:
        return [(each.token, each.word) for each in self.classifier.lexicon.spell(read_word(word[:40]))]

    @torch.no_grad()
    def rewards(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """What the guidance adds for each list of plain words."""
        window = self.classifier.config.window
        rows = [[ids for word in words[-window:] for ids in self._spell(word)][-window:] for words in texts]
        ids = pad_sequence([torch.tensor(row or [(PAD_ID, 0)]) for row in rows], True).to(
            self.classifier.device
        )
        logits = self.classifier(ids[..., 0], (ids[..., 0] != PAD_ID).long(), ids[..., 1]).logits
        return self.strength * logsigmoid(self.sign * 2 * logits[:, 1]).cpu()

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        top, tokens = scores.topk(min(self.top_k, scores.shape[-1]))
        pasts = input_ids[:, -2 * self.classifier.config.window :].tolist()
        options = [[*past, token] for past, row in zip(pasts, tokens.tolist(), strict=True) for token in row]
        texts = self.tokenizer.batch_decode(options, skip_special_tokens=True)
        rewards = self.rewards([plain_words(text) for text in texts]).view_as(top).to(top)
        return torch.full_like(scores, -torch.inf).scatter(-1, tokens, top + rewards)
