"""Arithmetic on rows of scores. It is in NumPy, whose calls cost a fraction of torch's at these sizes."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import prod

import numpy as np

TOP_K = 40  # both searches sample among this many of the best choices


def best(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The highest scores along the last axis, in order, and where they are."""
    costs = -scores.reshape(-1, scores.shape[-1])  # [rows, choices]
    rows = np.arange(len(costs))[:, None]
    top = costs.argpartition(min(count, costs.shape[1]) - 1)[:, :count]
    top = top[rows, costs[rows, top].argsort()]
    shape = (*scores.shape[:-1], -1)
    return -costs[rows, top].reshape(shape), top.reshape(shape)


def log_total(scores: np.ndarray) -> np.ndarray:
    """The log of the sum of the exponentials, along the last axis."""
    highest = scores.max(-1, initial=np.finfo(scores.dtype).min)
    with np.errstate(divide="ignore"):
        return highest + np.log(np.exp(scores - highest[..., None]).sum(-1))


def log_sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -log_odds)


def gumbel(
    randoms: Sequence[np.random.Generator], rows: int, shapes: Sequence[tuple[int, ...]]
) -> list[np.ndarray]:
    """Gumbel noise for each shape: [generators · rows, *shape], with so many rows from each generator.

    The choice with the highest log-probability plus noise is a sample. Logarithms are quicker in float32.
    """
    edges = [0, *accumulate(map(prod, shapes))]
    uniform = np.concatenate([each.random((rows, edges[-1]), np.float32) for each in randoms])
    noise = -np.log(-np.log(np.maximum(uniform, np.finfo(np.float32).tiny)))
    return [
        noise[:, start:end].reshape(-1, *shape)
        for (start, end), shape in zip(pairwise(edges), shapes, strict=True)
    ]


def sample_best(scores: np.ndarray, count: int, temperature: float, noise: np.ndarray) -> np.ndarray:
    """[rows, count]: different choices, sampled from each row's `TOP_K` best. `noise` is [rows, TOP_K]."""
    top_scores, top = best(scores, TOP_K)
    keys = top_scores / temperature + noise[:, : top.shape[1]]
    winners = (-keys).argsort(kind="stable")[:, :count]
    return top[np.arange(len(top))[:, None], winners]
