"""The models that read generated lyrics. Those from outside take no part in training or guidance."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from slmg_hf.checkpoints.base_models import fetch_base
from slmg_hf.checkpoints.loading import loading
from slmg_hf.checkpoints.weights_only import WEIGHTS_ONLY
from slmg_hf.corpus.labels import confident_label

if TYPE_CHECKING:
    from slmg_hf.models.annotator import SlmgAnnotator

SENTIMENT_JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MOOD_JUDGE, _MOODS = "facebook/bart-large-mnli", ("This song is sad.", "This song is happy.")
FLUENCY_JUDGE = "openai-community/gpt2"
SUBJECT_JUDGE = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 16


@dataclass
class Judges:
    annotators: Mapping[str, "SlmgAnnotator"]
    has_outsiders: bool  # whether the four judges from the Hub are used, which --no-judges turns off
    device: torch.device
    _loaded: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def labels(self, texts: Sequence[str]) -> dict[str, list[str | None]]:
        """Each annotator's sure labels, under what a table calls it."""
        return {
            f"Annotator {name}" if len(self.annotators) > 1 else "Annotator": list(
                map(confident_label, each.positive_probability(texts))
            )
            for name, each in self.annotators.items()
        }

    def _read(
        self, name: str, kind: Any, texts: Sequence[str | tuple[str, str]]
    ) -> Iterator[tuple[Any, Tensor, Tensor]]:
        """The model's output, the ids and the mask for each batch of texts, or of pairs."""
        if name not in self._loaded:
            with loading(name):
                folder = fetch_base(name)
                self._loaded[name] = (
                    kind.from_pretrained(folder, **WEIGHTS_ONLY).to(self.device),
                    AutoTokenizer.from_pretrained(folder),
                )
        model, tokenizer = self._loaded[name]
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        for start in range(0, len(texts), _BATCH):
            batch = tokenizer(
                list(texts[start : start + _BATCH]), padding=True, truncation=True, return_tensors="pt"
            )
            ids, mask = (batch[each].to(self.device) for each in ("input_ids", "attention_mask"))
            yield model(input_ids=ids, attention_mask=mask), ids, mask

    @torch.no_grad()
    def heard_as_positive(self, texts: Sequence[str]) -> list[bool]:
        batches = self._read(SENTIMENT_JUDGE, AutoModelForSequenceClassification, texts)
        labels = torch.cat([output.logits.argmax(-1) for output, _, _ in batches])
        return (labels == self._loaded[SENTIMENT_JUDGE][0].config.label2id["POSITIVE"]).tolist()

    @torch.no_grad()
    def heard_as_happy(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text more entails that it is a happy song than a sad one."""
        pairs = [(text, mood) for text in texts for mood in _MOODS]
        batches = self._read(MOOD_JUDGE, AutoModelForSequenceClassification, pairs)
        logits = torch.cat([output.logits for output, _, _ in batches])
        sad, happy = (
            logits[:, self._loaded[MOOD_JUDGE][0].config.label2id["entailment"]].view(-1, len(_MOODS)).T
        )
        return (happy > sad).tolist()

    @torch.no_grad()
    def bits(self, texts: Sequence[str]) -> list[float]:
        """What each text costs under GPT-2."""
        begun, costs = [f"<|endoftext|>{text}" for text in texts], []
        for output, ids, mask in self._read(FLUENCY_JUDGE, AutoModelForCausalLM, begun):
            for logits, row, length in zip(output.logits, ids, mask.sum(1).tolist(), strict=True):
                nats = cross_entropy(logits[: length - 1], row[1:length], reduction="sum")
                costs.append(float(nats) / math.log(2))
        return costs

    @torch.no_grad()
    def meanings(self, texts: Sequence[str]) -> Tensor:
        """A unit vector for each text."""
        batches = self._read(SUBJECT_JUDGE, AutoModel, texts)
        sums = [(output.last_hidden_state * mask[..., None]).sum(1) for output, _, mask in batches]
        return normalize(torch.cat(sums)).cpu()
