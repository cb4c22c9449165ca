"""A language model at four bits, with its keys and values. See `token_tree.Network`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from onnxruntime import OrtValue
from safetensors import safe_open
from transformers import AutoConfig
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding

from slmg_hf.checkpoints.songwriter import FOUR_BIT_WEIGHTS
from slmg_hf.runtime.four_bit import EMBEDDING, FIRST_PAIRS, FIRST_TOKEN
from slmg_hf.runtime.four_bit_graph import open_session, pair_names, sharing_heads

_USUAL_PLACES = 2048  # for a prompt and a line's beams. Memory is taken only as they fill


class FourBitNetwork:
    def __init__(self, folder: Path) -> None:
        self.config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        file = (folder / FOUR_BIT_WEIGHTS).resolve()  # the Hub's cache holds links
        self.session = open_session(self.config, file)
        self.binding, self.rotation = self.session.io_binding(), LlamaRotaryEmbedding(self.config)
        with safe_open(file, "pt") as opened:
            self.embedding = opened.get_tensor(f"{EMBEDDING}.weight")  # mapped, so only rows in use are read
            self.first_token = int(opened.get_tensor(FIRST_TOKEN))
            self.first_pairs = opened.get_tensor(FIRST_PAIRS).numpy()
        # [keys and values of each layer, 1, heads, places, head size], which the graph writes in place
        self.pairs = self.first_pairs[..., :0, :]
        self._make_room(_USUAL_PLACES)

    def _make_room(self, places: int) -> None:
        old = self.pairs
        if places <= old.shape[-2]:
            return
        places = max(places, 2 * old.shape[-2])
        self.pairs = np.zeros((*old.shape[:-2], places, old.shape[-1]), np.float32)
        self.pairs[..., : old.shape[-2], :] = old
        self.buffers = list(map(OrtValue.ortvalue_from_numpy, self.pairs))
        for name, buffer in zip(pair_names(self.config), self.buffers, strict=True):
            self.binding.bind_ortvalue_input(name, buffer)
            self.binding.bind_ortvalue_output(f"new {name}", buffer)

    def put(self, pairs: np.ndarray, place: int = 0) -> None:
        self._make_room(end := place + pairs.shape[-2])
        self.pairs[..., place:end, :] = pairs

    def run(self, tokens: Sequence[int], seen: np.ndarray, wanted: Sequence[int]) -> np.ndarray:
        opens_text = seen[0].sum() == 1
        if opens_text and tokens[0] == self.first_token and 0 not in wanted:
            self.put(self.first_pairs, seen.shape[1] - len(tokens))
            return self.run(tokens[1:], seen[1:], [row - 1 for row in wanted])
        cos, sin = self.rotation(torch.zeros(0), torch.from_numpy(seen.sum(1) - 1)[None])
        sharing = sharing_heads(self.config)  # the graph's attention has so many rows for each token
        seen = np.pad(np.tile(seen, (sharing, 1)), [(0, 0), (0, (sharing - 1) * len(tokens))])
        self._make_room(places := seen.shape[1])
        inputs = {
            "x": self.embedding[list(tokens)].float().numpy()[None],
            "cos": cos.chunk(2, -1)[0].contiguous().numpy(),
            "sin": sin.chunk(2, -1)[0].contiguous().numpy(),
            "bias": np.where(seen, 0, np.finfo(np.float32).min)[None, None],
            "last_place": np.array([places - 1], np.int32),
            "places": np.array(places, np.int32),
            "wanted": np.array(wanted, np.int64),
        }
        for name, values in inputs.items():
            self.binding.bind_cpu_input(name, values)
        log_probs = np.empty((len(wanted), len(self.embedding)), np.float32)
        self.binding.bind_ortvalue_output("log_probs", OrtValue.ortvalue_from_numpy(log_probs))
        self.session.run_with_iobinding(self.binding)
        return log_probs

    def keep(self, places: Sequence[int]) -> None:
        in_place = sum(place == at for at, place in enumerate(places))
        self.put(self.pairs[..., list(places[in_place:]), :], in_place)
