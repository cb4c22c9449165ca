"""What runs a function of a model's modules during a search: onnxruntime where it can, and else torch."""

import copy
from collections.abc import Hashable, Sequence
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from onnxruntime import InferenceSession
from torch import Tensor, nn
from xxhash import xxh3_64

from slmg_hf.runtime.tracing import Function, UntraceableError, trace

Array = Any  # an engine's own kind: a tensor on the model's device, or a NumPy array
_MOST_THREADS = 8  # that a product with a few rows can keep busy


class Engine:
    """Torch, on any device and in any precision. Inputs may be NumPy arrays."""

    threads = 1  # how many searches could use it at once, each through `shared()`

    def __init__(self, model: nn.Module) -> None:
        weight = next(model.parameters())
        self.device, self.dtype = weight.device, weight.dtype

    def __call__(self, key: Hashable, function: Function, *inputs: Array) -> Sequence[Array]:
        """Run `function`. Calls with the same `key` promise the same function, so one graph can serve."""
        tensors = (torch.as_tensor(each, device=self.device) for each in inputs)
        return function(*(each.to(self.dtype) if each.is_floating_point() else each for each in tensors))

    def zeros(self, *shape: int) -> Array:
        return torch.zeros(shape, device=self.device, dtype=self.dtype)

    def numpy(self, values: Array) -> np.ndarray:
        return values.float().cpu().numpy()

    def shared(self) -> "Engine":
        """An engine for each of `threads` callers to use at the same time."""
        return self


class GraphEngine(Engine):
    """Traces a function when it first meets it. A step is then one call, on weights that are packed once."""

    def __init__(self, model: nn.Module, version: Hashable, threads: int) -> None:
        super().__init__(model)
        self.version, self.threads, self.lock = version, threads, Lock()
        self.sessions: dict[Hashable, InferenceSession | None] = {}

    def _session(self, key: Hashable, function: Function, inputs: Sequence[Array]) -> InferenceSession | None:
        key = key, self.threads
        with self.lock:
            if key not in self.sessions:
                try:
                    self.sessions[key] = trace(function, list(map(torch.tensor, inputs)), self.threads)
                except UntraceableError:
                    self.sessions[key] = None
            return self.sessions[key]

    def __call__(self, key: Hashable, function: Function, *inputs: Array) -> Sequence[Array]:
        if session := self._session(key, function, inputs):
            return session.run(None, {str(at): each for at, each in enumerate(inputs)})
        return [each.numpy() for each in super().__call__(key, function, *inputs)]

    def zeros(self, *shape: int) -> Array:
        return np.zeros(shape, np.float32)

    def numpy(self, values: Array) -> np.ndarray:
        return values

    def shared(self) -> Engine:
        alone = copy.copy(self)
        alone.threads = 1
        return alone


_ENGINES: WeakKeyDictionary[nn.Module, GraphEngine] = WeakKeyDictionary()


def _digest(weights: Sequence[Tensor]) -> int:
    """A hash of the weights. Torch's own count of a tensor's changes misses those made through `.data`."""
    digest = xxh3_64()
    for weight in weights:
        digest.update(weight.detach().contiguous().numpy().data)
    return digest.intdigest()


def engine_for(model: nn.Module) -> Engine:
    """The quickest one that does what the model would do now. Ask again after the model may have changed."""
    modules = list(model.modules())
    weights = [weight for each in modules for weight in each._parameters.values() if weight is not None]
    is_watched = any(each._forward_hooks or each._forward_pre_hooks for each in modules)
    is_training = any(each.training for each in modules)
    suits_graphs = all(each.is_cpu and each.dtype == torch.float32 for each in weights)
    if is_watched or is_training or not suits_graphs:
        return Engine(model)
    threads = min(torch.get_num_threads(), _MOST_THREADS)
    version = _digest(weights), tuple(map(id, modules)), threads  # all that a traced graph depends on
    engine = _ENGINES.get(model)
    if engine is None or engine.version != version:
        engine = _ENGINES[model] = GraphEngine(model, version, threads)
    return engine
