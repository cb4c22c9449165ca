"""What the two networks share in training."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

VALIDATION_BATCHES = 16


class Network(nn.Module):
    def __init__(self, shapes: Mapping[str, tuple[int, ...]], dropout: float) -> None:
        super().__init__()
        self.weights = nn.ParameterDict({name: 0.05 * torch.randn(shape) for name, shape in shapes.items()})
        self.drop = nn.Dropout(dropout)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.detach().cpu().numpy() for name, weight in self.weights.items()}


def draw(weights: np.ndarray, count: int, *seed: int) -> np.ndarray:
    """Indices, drawn with replacement in proportion to `weights`."""
    totals = weights.cumsum()
    return np.searchsorted(totals, np.random.default_rng(seed).random(count) * totals[-1])
