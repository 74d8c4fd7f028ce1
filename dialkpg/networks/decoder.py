"""BART's decoder: over whole targets in training, and a step at a time in search."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from dialkpg.networks.layers import DecoderLayer, Dropout, Shape, Stack
from dialkpg.networks.packing import Packing

_STEPS_OF_ROOM = 16


@dataclass(frozen=True)
class Memory:
    """What the decoder attends to: packed `[N, D]` keys and values, one sequence per example."""

    keys: Tensor
    values: Tensor
    packing: Packing


class Decoder(Stack):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__(shape, dropout, DecoderLayer)

    def project(self, memory: Memory) -> list[tuple[Tensor, Tensor]]:
        """Each layer's cross-attention keys and values, in heads."""

        def laid_out(packed: Tensor) -> Tensor:
            return self.heads(memory.packing.pad(packed)).contiguous()

        return [
            (laid_out(layer.source_key(memory.keys)), laid_out(layer.source_value(memory.values)))
            for layer in self.layers
            if isinstance(layer, DecoderLayer)
        ]

    def forward(self, embedded: Tensor, packing: Packing, memory: Memory) -> Tensor:
        """States `[M, D]` for packed inputs `[M, D]`."""

        def attend_source(query: Tensor, source: tuple[Tensor, Tensor]) -> Tensor:
            visible = memory.packing.mask[:, None]
            return packing.unpad(self.attend(packing.pad(query), *source, visible))

        x = self.place(embedded, packing.positions)
        attend = self.attend_within(packing, causal=True)
        for layer, source in zip(self.layers, self.project(memory), strict=True):
            x = layer(x, attend, partial(attend_source, source=source))
        return x


class DecoderCache:
    """The state of a search over B examples with `beam` hypotheses each.

    An example's hypotheses share its source keys and values. Their own keys and values stay
    where they were written: when beams change places, only the mask of ancestors is reordered.
    """

    def __init__(self, decoder: Decoder, memory: Memory, beam: int) -> None:
        self._decoder = decoder
        self._beam = beam
        self._steps = 0
        self._sources = decoder.project(memory)
        self._source_visible = memory.packing.mask[:, None]
        keys = self._sources[0][0]
        examples, heads, _, width = keys.shape
        # For each layer, [2, B, heads, room, D / heads]: keys and values of `beam` tokens a step.
        # Attention reads all of the room, since a slice of it would have to be copied.
        self._past = [keys.new_empty(2, examples, heads, 0, width) for _ in self._sources]
        self._ancestors = keys.new_empty(examples, beam, 0, dtype=torch.bool)

    def step(self, embedded: Tensor) -> Tensor:
        """States `[B, beam, D]` for each hypothesis's next input `[B, beam, D]`."""
        if self._steps % _STEPS_OF_ROOM == 0:
            more = _STEPS_OF_ROOM * self._beam
            self._past = [F.pad(past, (0, 0, 0, more)) for past in self._past]
            self._ancestors = F.pad(self._ancestors, (0, more))
        self._ancestors[..., self._slots] = torch.eye(self._beam, device=embedded.device).bool()
        x = self._decoder.place(embedded, torch.tensor(self._steps, device=embedded.device))
        for layer, past, (key, value) in zip(
            self._decoder.layers, self._past, self._sources, strict=True
        ):
            attend_source = partial(
                self._decoder.attend, key=key, value=value, visible=self._source_visible
            )
            x = layer(x, partial(self._attend_past, past), attend_source)
        self._steps += 1
        return x

    @property
    def _slots(self) -> slice:
        """Where this step's tokens go."""
        return slice(self._steps * self._beam, (self._steps + 1) * self._beam)

    def _attend_past(self, past: Tensor, projected: Tensor) -> Tensor:
        query, key, value = projected.chunk(3, -1)
        past[0, :, :, self._slots] = self._decoder.heads(key)
        past[1, :, :, self._slots] = self._decoder.heads(value)
        return self._decoder.attend(query, past[0], past[1], self._ancestors)

    def follow(self, parents: Tensor) -> None:
        """Let each hypothesis continue the one that `parents` `[B, beam]` names."""
        self._ancestors = self._ancestors.take_along_dim(parents[..., None], 1)

    def select(self, examples: Tensor) -> None:
        """Keep these examples, in this order."""
        self._sources = [(key[examples], value[examples]) for key, value in self._sources]
        self._source_visible = self._source_visible[examples]
        self._past = [past[:, examples] for past in self._past]
        self._ancestors = self._ancestors[examples]
