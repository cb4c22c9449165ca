"""The likely sounds of a word that no dictionary has.

A bidirectional LSTM gives each letter its sounds: none, one, or two as for the x of "box".
scripts/train_guesser.py makes its weights.
"""

import json
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from slmg_hf.text.phones import Phones, vowels

WEIGHTS = Path(__file__).with_name("guessing.safetensors")
LETTERS = "abcdefghijklmnopqrstuvwxyz'"
LAYERS = 2

_Shape = tuple[int, int]  # a number of vowels, and of main stresses among them


@cache
def _network() -> tuple[dict[str, np.ndarray], list[Phones]]:
    with safe_open(WEIGHTS, "numpy") as file:
        weights = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
        return weights, [tuple(label.split()) for label in json.loads(file.metadata()["labels"])]


@cache
def _labels_by_shape() -> dict[_Shape, list[int]]:
    shapes: dict[_Shape, list[int]] = {}
    for number, label in enumerate(_network()[1]):
        shape = len(vowels(label)), sum(phone.endswith("1") for phone in label)
        shapes.setdefault(shape, []).append(number)
    return shapes


def _lstm(inputs: np.ndarray, layer: str) -> np.ndarray:
    """One direction of a layer of torch's LSTM: (letters, inputs) to (letters, width)."""
    weights = _network()[0]
    recurrent = weights[f"lstm.weight_hh_{layer}"]  # (4 * width, width)
    bias = weights[f"lstm.bias_ih_{layer}"] + weights[f"lstm.bias_hh_{layer}"]
    state = cell = np.zeros(recurrent.shape[1], np.float32)
    states = []
    for driven in inputs @ weights[f"lstm.weight_ih_{layer}"].T + bias:
        gates = (driven + recurrent @ state).reshape(4, -1)
        admit, keep, _, show = (1 + np.tanh(gates / 2)) / 2  # the logistic function
        cell = keep * cell + admit * np.tanh(gates[2])
        state = show * np.tanh(cell)
        states.append(state)
    return np.array(states)


def _scores(word: str) -> np.ndarray:
    """(letters, labels): log-probabilities, but for a constant in each row."""
    weights = _network()[0]
    states = weights["letters.weight"][list(map(LETTERS.index, word))]
    for layer in range(LAYERS):
        states = np.hstack([_lstm(states, f"l{layer}"), _lstm(states[::-1], f"l{layer}_reverse")[::-1]])
    return states @ weights["sounds.weight"].T + weights["sounds.bias"]


@lru_cache(maxsize=4096)
def guess(word: str, count: int | None = None) -> Phones:
    """The likeliest sounds that have one main stress, and `count` vowels or as near that as can be."""
    labels = _network()[1]
    best: dict[_Shape, tuple[float, Phones]] = {(0, 0): (0.0, ())}  # the likeliest sounds so far, by shape
    for row in _scores(word).tolist():
        before, best = best, {}
        for (added, stressed), numbers in _labels_by_shape().items():
            label = max(numbers, key=row.__getitem__)
            for (so_far, stresses), (score, phones) in before.items():
                shape = so_far + added, stresses + stressed
                option = score + row[label], phones + labels[label]
                if shape[1] <= 1 and (shape not in best or option > best[shape]):
                    best[shape] = option
    whole = [shape for shape in best if shape[1] == 1]
    return best[max(whole, key=lambda shape: (-abs(shape[0] - count) if count else 0, best[shape]))][1]
