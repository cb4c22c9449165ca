"""A large lyricist whose weights have been rounded to four bits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import Lock

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import AutoTokenizer
from xxhash import xxh3_64

from slmg_hf.checkpoints.checksums import check_checksum, is_damaged, save_with_checksum
from slmg_hf.checkpoints.songwriter import FOUR_BIT_WEIGHTS, cache_folder
from slmg_hf.files import replacing
from slmg_hf.lyrics.proofreading import PROMPT
from slmg_hf.lyrics.steering import Reader, SteeredLyricist
from slmg_hf.runtime.four_bit_network import FourBitNetwork
from slmg_hf.runtime.token_tree import TokenTree


def _digest(value: object) -> str:
    return xxh3_64(repr(value).encode()).hexdigest()


class _TreeReader:
    def __init__(self, tree: TokenTree, proofreading_pairs: np.ndarray) -> None:
        self.tree, self.proofreading_pairs = tree, proofreading_pairs

    def read(self, text: Sequence[int]) -> tuple[TokenTree, np.ndarray]:
        return self.tree, self.tree.read(text)

    def proofread(self, questions: Sequence[Sequence[int]]) -> np.ndarray:
        return self.tree.aside(self.proofreading_pairs, questions)


class FourBitLyricist(SteeredLyricist):
    def __init__(self, folder: Path, cache_dir: str | Path | None = None) -> None:
        is_cached = folder.is_relative_to(cache_folder(cache_dir))
        cure = f"delete {folder} to have it converted again" if is_cached else "copy it again"
        check_checksum(folder / FOUR_BIT_WEIGHTS, cure)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        super().__init__(tokenizer, chats=bool(tokenizer.chat_template))
        self.folder, self.cache_dir = folder, cache_dir
        self.network, self.lock = FourBitNetwork(folder), Lock()

    @cached_property
    def _prompts(self) -> dict[str, list[int]]:
        """The tokens with which every song begins, and every proofreading."""
        return {
            "writing": self.fixed_prompt(),
            "proofreading": [self.network.first_token, *self.encode(PROMPT)],
        }

    def _pairs_of(self, prompt: list[int]) -> np.ndarray:
        if prompt:
            TokenTree(self.network).read(prompt)
        return self.network.pairs[..., : len(prompt), :].copy()

    @cached_property
    def _pairs(self) -> dict[str, np.ndarray]:
        """The prompts' keys and values. They take as long as a song, so a model's are kept in a file."""
        weights = (self.folder / FOUR_BIT_WEIGHTS).resolve()
        file = cache_folder(self.cache_dir) / "prompts" / f"{_digest(weights)}.safetensors"
        version = _digest((weights.stat().st_mtime_ns, self._prompts))
        with suppress(OSError, SafetensorError, KeyError):
            if not is_damaged(file):
                kept = load_file(file)
                return {name: kept[f"{name} {version}"].numpy() for name in self._prompts}
        pairs = {name: self._pairs_of(prompt) for name, prompt in self._prompts.items()}
        with suppress(OSError, SafetensorError):  # a cache that is full or read-only only costs time
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as draft:
                save_with_checksum(
                    {f"{name} {version}": torch.from_numpy(pairs[name]) for name in pairs}, draft
                )
        return pairs

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self.lock:  # the network has one memory
            self.network.put(self._pairs["writing"])
            yield _TreeReader(TokenTree(self.network, self._prompts["writing"]), self._pairs["proofreading"])
