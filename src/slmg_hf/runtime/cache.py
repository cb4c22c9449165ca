"""What a network remembers between the steps of a search."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn


@dataclass
class Cache:
    """What the layers know of the past in one step of a search, and what they offer to add to it.

    A row of the inputs holds all of one song's candidates for its next place. In training there is no
    past: `pairs` is empty, and `distances` are between the inputs themselves.
    """

    distances: Tensor  # [songs, candidates, slots + candidates]: steps back, or infinity for what is not seen
    pairs: dict[nn.Module, tuple[Tensor, ...]]  # keys and values: [songs, slots, width]
    states: dict[nn.Module, Tensor]  # of recurrent layers, before each candidate: [songs, candidates, width]
    offered: dict[nn.Module, tuple[Tensor, ...]] = field(default_factory=dict)  # the candidates' own

    def after_past(self, layer: nn.Module, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """The layer's stored keys and values, followed by these of the candidates, which are on offer."""
        self.offered[layer] = keys, values
        past_keys, past_values = self.pairs[layer]
        return torch.cat([past_keys, keys], 1), torch.cat([past_values, values], 1)


class KeepsPairs(nn.Module):
    """A layer whose past is a key and a value for each place."""

    width: int


class KeepsState(nn.Module):
    """A layer whose past is one vector."""

    width: int
