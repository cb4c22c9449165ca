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

from slmg_hf.checkpoints.checksums import is_damaged, save_with_checksum
from slmg_hf.checkpoints.songwriter import FOUR_BIT_WEIGHTS, cache_folder
from slmg_hf.files import replacing
from slmg_hf.lyrics.proofreading import PROMPT
from slmg_hf.lyrics.steering import Reader, SteeredLyricist
from slmg_hf.runtime.four_bit_network import FourBitNetwork
from slmg_hf.runtime.token_tree import TokenTree


def _digest(value: object) -> str:
    return xxh3_64(repr(value).encode()).hexdigest()


class _TreeReader:
    def __init__(self, tree: TokenTree) -> None:
        self.tree = tree

    def read(self, text: Sequence[int]) -> tuple[TokenTree, np.ndarray]:
        return self.tree, self.tree.read(text)

    def proofread(self, questions: Sequence[Sequence[int]]) -> np.ndarray:
        return self.tree.aside(questions)


class FourBitLyricist(SteeredLyricist):
    def __init__(self, folder: Path, cache_dir: str | Path | None = None) -> None:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        super().__init__(tokenizer, chats=bool(tokenizer.chat_template))
        self.folder, self.cache_dir = folder, cache_dir
        self.network, self.lock = FourBitNetwork(folder), Lock()

    @cached_property
    def _prompts(self) -> tuple[list[int], list[int]]:
        """The tokens with which every proofreading begins, and every song."""
        return [self.network.first_token, *self.encode(PROMPT)], self.fixed_prompt()

    def _read_prompts(self) -> np.ndarray:
        proofreading, writing = self._prompts
        TokenTree(self.network).read(proofreading)
        if writing:
            TokenTree(self.network, reserved=len(proofreading)).read(writing)
        return self.network.pairs[..., : len(proofreading) + len(writing), :].copy()

    @cached_property
    def _prompts_pairs(self) -> np.ndarray:
        """Their keys and values take as long as a song, so they are kept on disk, in one file for a model."""
        weights = (self.folder / FOUR_BIT_WEIGHTS).resolve()
        file = cache_folder(self.cache_dir) / "prompts" / f"{_digest(weights)}.safetensors"
        version = _digest((weights.stat().st_mtime_ns, self._prompts))
        with suppress(OSError, SafetensorError, KeyError):
            if not is_damaged(file):
                return load_file(file)[version].numpy()
        pairs = self._read_prompts()
        with suppress(OSError, SafetensorError):  # a cache that is full or read-only only costs time
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as draft:
                save_with_checksum({version: torch.from_numpy(pairs)}, draft)
        return pairs

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self.lock:  # the network has one memory
            proofreading, writing = self._prompts
            self.network.put(self._prompts_pairs)
            yield _TreeReader(TokenTree(self.network, writing, reserved=len(proofreading)))
