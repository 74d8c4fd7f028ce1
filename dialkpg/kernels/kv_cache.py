"""The KV cache of a search. No key or value moves once it is written."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dialkpg.kernels.activations import softmax
from dialkpg.kernels.arrays import empty
from dialkpg.kernels.attention import Sequences
from dialkpg.kernels.simd import LANES, broadcast, kernel, load, prefetch, reduce_sum, store

_GROWTH_STEPS = 16


@kernel
def _attend_past(projected: Any, ancestors: Any, past: Any, out: Any) -> None:
    """Write each hypothesis's new key and value, and attend over its ancestors' and those."""
    width, steps = out.shape[1], ancestors.shape[1]
    scores = np.empty((width // LANES, steps + LANES), np.float32)
    for row in range(len(projected)):
        for column in range(0, 2 * width, LANES):
            store(past, ancestors[row, -1], column, load(projected, row, width + column))
        for step in range(steps):
            for head in range(len(scores)):
                following = ancestors[row, min(step + 2, steps - 1)]
                for line in range(2 * head * LANES, 2 * (head + 1) * LANES, LANES // 2):
                    prefetch(past, following, line)
                key = load(past, ancestors[row, step], head * LANES)
                scores[head, step] = (
                    reduce_sum(key * load(projected, row, head * LANES)) * LANES**-0.5
                )
        for head in range(len(scores)):
            factor, mixed = softmax(scores, head, steps), broadcast(0.0)
            for step in range(steps):
                mixed += load(past, ancestors[row, step], width + head * LANES) * scores[head, step]
            store(out, row, head * LANES, mixed * factor)


class IndexedKVCache:
    """Each hypothesis has a list of the rows that its ancestors wrote. Heads are 64 wide."""

    def __init__(
        self, sources: Iterable[tuple[Tensor, Tensor]], lengths: Tensor, heads: int
    ) -> None:
        self._sources = [Sequences(keys, values, lengths, heads) for keys, values in sources]
        self._examples = np.arange(len(lengths))
        self._past = [np.empty((0, 2 * heads * LANES), np.int16) for _ in self._sources]
        self._ancestors = np.empty((len(lengths), 1, 0), np.int64)
        self._written = 0

    def advance(self) -> None:
        examples, beam, steps = self._ancestors.shape
        new = np.arange(self._written, self._written + examples * beam)
        self._ancestors = np.concatenate([self._ancestors, new.reshape(examples, beam, 1)], 2)
        if new[-1] >= len(self._past[0]):
            room = self._written + len(new) * max(_GROWTH_STEPS, steps // 2)
            for layer, old in enumerate(self._past):
                self._past[layer] = empty(room, old.shape[1], np.int16)
                self._past[layer][: self._written] = old[: self._written]
        self._written += len(new)
        self._counts = np.full(examples, beam)

    def attend_past(self, layer: int, projected: Tensor) -> Tensor:
        rows = projected.numpy().reshape(-1, projected.size(-1))
        out = empty(len(rows), rows.shape[1] // 3)
        _attend_past(rows, self._ancestors.reshape(len(rows), -1), self._past[layer], out)
        return torch.from_numpy(out.reshape(*projected.shape[:2], -1))

    def attend_source(self, layer: int, query: Tensor) -> Tensor:
        rows = query.flatten(0, 1)
        return self._sources[layer].attend(rows, self._counts, self._examples).view_as(query)

    def reorder(self, parents: Tensor) -> None:
        self._ancestors = self._ancestors[np.arange(len(parents))[:, None], parents.numpy()]

    def select(self, examples: Tensor) -> None:
        self._examples = self._examples[examples.numpy()]
        self._ancestors = self._ancestors[examples.numpy()]
