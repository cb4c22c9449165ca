"""Run a network on the candidates for the next place, after each beam's past.

Inputs are NumPy arrays of shape [rows, candidates, ...], in which a row is a beam, and so are outputs.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from slmg_hf.runtime.cache import Cache, KeepsPairs, KeepsState
from slmg_hf.runtime.engines import Array, Engine
from slmg_hf.runtime.tracing import Function

_SPARE_SLOTS = 6  # added when the store grows, so that it seldom has to


def for_each_candidate(count: int, *arrays: np.ndarray) -> list[np.ndarray]:
    """Ids as [rows, count, ...]. Those that candidates share are repeated."""
    return [each.repeat(count // each.shape[1], 1).astype(np.int64, copy=False) for each in arrays]


def only_output(network: nn.Module, *inputs: Tensor, **cache: Cache) -> list[Tensor]:
    """The `Function` of a network that gives one tensor."""
    return [network(*inputs, **cache)]


@lru_cache(16)
def _only_itself(songs: int, candidates: int) -> np.ndarray:
    """[songs, candidates, candidates]: the distances by which no candidate sees another."""
    return np.where(np.eye(candidates, dtype=bool), np.float32(0), np.inf)[None].repeat(songs, 0)


class Cached:
    """Runs a network on the newest place alone, with what it has kept of each beam's past.

    A song's beams share most of their past, so their keys and values lie in one store of slots. For each
    beam, `distances` says how many steps ago each slot was written, or infinity if the slot is no part of
    that beam's past. A surviving candidate is written to a slot that no beam needs any longer, so nothing
    is ever copied or reordered. `function` takes the network, the inputs and `cache`.
    """

    def __init__(
        self, engine: Engine, function: Function, network: nn.Module, window: int, songs: int, beams: int
    ) -> None:
        self.engine, self.function, self.network, self.window = engine, function, network, window
        modules = list(network.modules())
        self.attentions = [each for each in modules if isinstance(each, KeepsPairs)]
        self.recurrents = [each for each in modules if isinstance(each, KeepsState)]
        self.songs = np.arange(songs)[:, None]  # [songs, 1], to index each song's own beams with
        self.candidates = 1  # that each beam offered in the latest call
        slots = beams
        self.distances = np.full((songs, beams, slots), np.inf, np.float32)
        width = self.attentions[0].width if self.attentions else 0
        self.pairs = engine.zeros(2 * len(self.attentions), songs, slots, width)  # keys, values, keys…
        self.states = [engine.zeros(songs, beams, each.width) for each in self.recurrents]
        # What the latest candidates would add to the past. `keep` takes the survivors' share of it.
        self.offered_pairs: Sequence[Array] = ()  # one array for all the attention layers, if there are any
        self.offered_states: Sequence[Array] = ()  # [songs, beams * candidates, width] for each recurrent one

    def _step(self, distances: Tensor, *tensors: Tensor) -> Sequence[Tensor]:
        """One step, as a graph needs it: a flat list of tensors in, and one out.

        In come the keys and values, the states, and the network's inputs. Out go the candidates' keys and
        values, their states, and the network's outputs.
        """
        rest = iter(tensors)
        pairs: dict[nn.Module, tuple[Tensor, ...]] = {
            each: (next(rest), next(rest)) for each in self.attentions
        }
        cache = Cache(distances, pairs, {each: next(rest) for each in self.recurrents})
        outputs = self.function(self.network, *rest, cache=cache)
        offered = [part for each in self.attentions for part in cache.offered[each]]
        joined = [torch.cat(offered)] if offered else []
        return [*joined, *(cache.offered[each][0] for each in self.recurrents), *outputs]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        rows, self.candidates = inputs[0].shape[:2]
        songs = len(self.songs)
        beam_of_candidate = np.arange(rows // songs).repeat(self.candidates)  # [beams * candidates]
        results = self.engine(
            self.function,
            self._step,
            np.concatenate(
                [self.distances.take(beam_of_candidate, 1), _only_itself(songs, len(beam_of_candidate))], -1
            ),
            *self.pairs,
            *(state[:, beam_of_candidate] for state in self.states),
            *(each.reshape(songs, -1, *each.shape[2:]) for each in inputs),
        )
        first_state = 1 if self.attentions else 0
        first_output = first_state + len(self.recurrents)
        self.offered_pairs, self.offered_states = results[:first_state], results[first_state:first_output]
        outputs = map(self.engine.numpy, results[first_output:])  # each [songs, beams * candidates, ...]
        return [each.reshape(rows, self.candidates, *each.shape[2:]) for each in outputs]

    def _within_songs(self, beams: np.ndarray) -> np.ndarray:
        """[songs, beams]: these rows, each counted from its song's first."""
        return beams.reshape(len(self.songs), -1) % self.distances.shape[1]

    def reorder(self, beams: np.ndarray) -> None:
        """Each row takes the past of one of these beams."""
        parents = self._within_songs(beams)
        self.distances = self.distances[self.songs, parents]
        self.states = [state[self.songs, parents] for state in self.states]

    def keep(self, beams: np.ndarray, candidates: np.ndarray) -> None:
        """Go on with these beams, each followed by one of its candidates. Both are [rows]."""
        parents = self._within_songs(beams)
        chosen = parents * self.candidates + candidates.reshape(parents.shape)
        if self.offered_states:
            self.states = [state[self.songs, chosen] for state in self.offered_states]
        if self.offered_pairs:
            self._store_pairs(parents, chosen)

    def _store_pairs(self, parents: np.ndarray, chosen: np.ndarray) -> None:
        """Each survivor inherits its parent's past, one step older, and its own pair goes in a free slot."""
        songs, beams = self.songs, np.arange(parents.shape[1])
        self.distances = self.distances[songs, parents] + 1
        self.distances[self.distances >= self.window] = np.inf
        slots = self._free_slots()  # [songs, beams]
        self.distances[songs, beams, slots] = 1 if self.window > 1 else np.inf
        # [2 * layers, songs, beams * candidates, width]
        offered = self.offered_pairs[0].reshape(*self.pairs.shape[:2], -1, self.pairs.shape[-1])
        self.pairs[:, songs, slots] = offered[:, songs, chosen]

    def _free_slots(self) -> np.ndarray:
        """For each beam, a slot that is in the past of none of its song's beams."""
        _, beams, slots = self.distances.shape
        is_used = self.distances.min(1) < np.inf  # [songs, slots]
        lacking = is_used.sum(1).max() + beams - slots
        if lacking > 0:
            self._add_slots(lacking + _SPARE_SLOTS)
            return self._free_slots()
        return is_used.argsort(kind="stable")[:, :beams]

    def _add_slots(self, count: int) -> None:
        songs, beams, slots = self.distances.shape
        unused = np.full((songs, beams, count), np.inf, np.float32)
        self.distances = np.concatenate([self.distances, unused], -1)
        old_pairs = self.pairs
        self.pairs = self.engine.zeros(*old_pairs.shape[:2], slots + count, old_pairs.shape[-1])
        self.pairs[:, :, :slots] = old_pairs


class Uncached:
    """Runs a network on each candidate's whole song, as training does, or on its `latest` places."""

    def __init__(self, function: Function, network: nn.Module, latest: int | None = None) -> None:
        self.engine, self.function, self.network = Engine(network), function, network
        self.past_places = slice(-(latest - 1), None) if latest else slice(None)  # the candidate is one
        self.past: list[np.ndarray] = []  # [rows, length, ...] for each input
        self.songs: list[np.ndarray] = []  # [rows, candidates, length, ...] for each input

    def _last(self, *songs: Tensor) -> list[Tensor]:
        return [each[:, -1] for each in self.function(self.network, *songs)]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        rows, width = inputs[0].shape[:2]
        self.songs = [each[:, :, None] for each in inputs]
        if self.past:
            pasts = (past[:, None].repeat(width, 1) for past in self.past)
            self.songs = [np.concatenate(pair, 2) for pair in zip(pasts, self.songs, strict=True)]
        songs = (each.reshape(-1, *each.shape[2:]) for each in self.songs)
        outputs = self.engine(self.function, self._last, *songs)
        return [self.engine.numpy(each).reshape(rows, width, *each.shape[1:]) for each in outputs]

    def reorder(self, beams: np.ndarray) -> None:
        self.past = [each[beams] for each in self.past]

    def keep(self, beams: np.ndarray, candidates: np.ndarray) -> None:
        self.past = [each[beams, candidates, self.past_places] for each in self.songs]
