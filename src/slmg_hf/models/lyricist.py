"""A pretrained causal language model, mostly with our adapter, as a writer of lyrics."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import httpx
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DynamicCache,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import find_adapter_config_file

from slmg_hf.models.checkpoint import loading
from slmg_hf.models.shipped import resolve

_MOODS = {"positive": "happy ", "negative": "sad ", None: ""}


def heading(sentiment: str | None, about: str | None) -> str:
    """What comes before a lyric, in training and in use."""
    return f"A {_MOODS[sentiment]}song{f' about {about}' if about else ''}:\n"


def can_download_base(name: str) -> bool:
    """Whether a shipped adapter's base model is in the cache, or the Hub answers for it within seconds."""
    base = json.loads(Path(resolve(name), "adapter_config.json").read_text("utf-8"))[
        "base_model_name_or_path"
    ]
    if all(
        isinstance(try_to_load_from_cache(base, file), str)
        for file in ("model.safetensors", "tokenizer.json")
    ):
        return True
    try:
        get_hf_file_metadata(hf_hub_url(base, "model.safetensors"), timeout=3)
    except (OSError, httpx.HTTPError):
        return False
    return True


def _cached_first(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Asking the Hub for news of a model that is already here is slow, and without a network very slow."""
    try:
        return load(name, local_files_only=True, **options)
    except OSError:
        return load(name, **options)


def as_text(words: Sequence[str]) -> str:
    """Every word has a space before it, so that it has the same tokens wherever it stands."""
    return "".join(f" {word}" for word in words)


class Continuations:
    """Rows that go on from one context. See `slmg_hf.decoding.line_search.LanguageModel`."""

    def __init__(self, model: PreTrainedModel, cache: DynamicCache) -> None:
        self.model, self.cache = model, cache

    def read(self, tokens: Sequence[Sequence[int]]) -> np.ndarray:
        ids = torch.tensor(tokens, device=self.model.device)
        logits = self.model(ids, past_key_values=self.cache, use_cache=True, logits_to_keep=1).logits
        return logits[:, -1].float().log_softmax(-1).cpu().numpy()

    def __call__(self, parents: Sequence[int], tokens: Sequence[int]) -> np.ndarray:
        self.cache.reorder_cache(torch.tensor(parents))
        return self.read([[token] for token in tokens])

    def branch(self) -> Continuations:
        return Continuations(self.model, copy.deepcopy(self.cache))


class SlmgLyricist:
    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self.model, self.tokenizer = model, tokenizer

    @classmethod
    def from_pretrained(
        cls, name: str | PathLike[str] = "slmg-lyricist", merge: bool = True, **where: Any
    ) -> SlmgLyricist:
        """Load a causal language model, or an adapter with its base. One that is not merged can train."""
        with loading(name) as found:
            options = {"dtype": torch.float32, "use_safetensors": True, "trust_remote_code": False}
            if not find_adapter_config_file(found, **where):
                model = AutoModelForCausalLM.from_pretrained(found, **options, **where)
                return cls(
                    model.eval(), AutoTokenizer.from_pretrained(found, trust_remote_code=False, **where)
                )
            from peft import PeftConfig, PeftModel

            base = PeftConfig.from_pretrained(found, **where).base_model_name_or_path
            model = _cached_first(AutoModelForCausalLM.from_pretrained, base, **options)
            with torch.random.fork_rng():
                model = PeftModel.from_pretrained(model, found, is_trainable=not merge, **where)
            tokenizer = _cached_first(AutoTokenizer.from_pretrained, base, trust_remote_code=False)
            return cls((model.merge_and_unload() if merge else model).eval(), tokenizer)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def start(self) -> Continuations:
        return Continuations(self.model, DynamicCache(config=self.model.config))
