"""The causal Transformer that the encoder, the decoder and the classifier are each made of.

Attention fades with distance (ALiBi) and stops at `window`, so a song can have any length. What runs with
a cache uses only the operations that `slmg_hf.runtime.tracing` knows.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding_bag, gelu

from slmg_hf.composing.cues import CueTable
from slmg_hf.runtime.attention import attend
from slmg_hf.runtime.cache import Cache, KeepsPairs

EMBEDDING_GAIN = 10  # brings an embedding to the size of a normalised state


class CueEmbedding(nn.Embedding):
    """The sum of a vector for each cue: [..., columns] to [..., width]."""

    def __init__(self, table: CueTable, width: int) -> None:
        super().__init__(table.size, width)
        self.offsets = table.offsets

    def forward(self, ids: Tensor) -> Tensor:
        ids = ids + torch.tensor(self.offsets, device=ids.device)
        if self.training:  # the same sum, without keeping each vector for the backward pass
            return embedding_bag(ids.flatten(0, -2), self.weight, mode="sum").view(
                *ids.shape[:-1], self.embedding_dim
            )
        return super().forward(ids).sum(-2)


class Attention(KeepsPairs):
    def __init__(self, width: int, heads: int, source_width: int) -> None:
        super().__init__()
        self.heads, self.width = heads, width
        self.query = nn.Linear(width, width, bias=False)
        self.key_value = nn.Linear(source_width, 2 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, source: Tensor, bias: Tensor, cache: Cache | None) -> Tensor:
        keys, values = self.key_value(source).chunk(2, -1)
        if cache is not None and cache.pairs:
            keys, values = cache.after_past(self, keys, values)
        return self.out(attend(self.query(x), keys, values, bias, self.heads))


class Block(nn.Module):
    def __init__(self, width: int, heads: int, expansion: int, drop: float, memory_width: int) -> None:
        super().__init__()
        self.drop = drop
        self.attention_norm, self.attention = nn.LayerNorm(width), Attention(width, heads, width)
        if memory_width:
            self.memory_norm, self.memory = nn.LayerNorm(width), Attention(width, heads, memory_width)
        self.feed_norm = nn.LayerNorm(width)
        self.up = nn.Linear(width, expansion * width, bias=False)
        self.down = nn.Linear(expansion * width, width, bias=False)

    def _dropped(self, x: Tensor) -> Tensor:
        return dropout(x, self.drop) if self.training else x

    def forward(self, x: Tensor, memory: Tensor | None, bias: Tensor, cache: Cache | None) -> Tensor:
        normed = self.attention_norm(x)
        x = x + self._dropped(self.attention(normed, normed, bias, cache))
        if memory is not None:
            x = x + self._dropped(self.memory(self.memory_norm(x), memory, bias, cache))
        return x + self._dropped(self.down(gelu(self.up(self.feed_norm(x)))))


class Stack(nn.Module):
    def __init__(self, blocks: Iterable[nn.Module], width: int, heads: int, window: int, drop: float) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.dropout = nn.Dropout(drop)
        self.blocks = nn.ModuleList(blocks)
        self.norm = nn.LayerNorm(width)

    def _causal_distances(self, x: Tensor) -> Tensor:
        places = torch.arange(x.shape[1], device=x.device).float()
        distances = places[:, None] - places
        return distances.masked_fill((distances < 0) | (distances >= self.window), torch.inf)[None]

    def forward(self, x: Tensor, memory: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        """`x` is [rows, length, width], or with a cache [songs, candidates, width]."""
        distances = self._causal_distances(x) if cache is None else cache.distances
        slopes = 2 ** -torch.linspace(0, 7, self.heads, device=x.device)
        bias = (distances.unsqueeze(1) * -slopes[:, None, None]).to(x)
        x = self.dropout(x)
        for block in self.blocks:
            x = block(x, memory, bias, cache)
        return self.norm(x)
