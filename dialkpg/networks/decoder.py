"""BART's decoder: over whole targets in training, and a step at a time in search."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from torch import Tensor

from dialkpg.networks.history import MaskedHistory
from dialkpg.networks.layers import DecoderLayer, Dropout, Shape, Stack
from dialkpg.networks.packing import Packing
from dialkpg.networks.precision import is_int8
lazy from dialkpg.kernels.history import IndexedHistory


@dataclass(frozen=True)
class Memory:
    """What the decoder attends to: packed `[N, D]` keys and values, one sequence per example."""

    keys: Tensor
    values: Tensor
    packing: Packing


class Decoder(Stack):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__(shape, dropout, DecoderLayer)

    def _sources(self, memory: Memory) -> Iterator[tuple[Tensor, Tensor]]:
        """Each layer's cross-attention keys and values, packed."""
        for layer in self.layers:
            assert isinstance(layer, DecoderLayer)
            yield layer.source_key(memory.keys), layer.source_value(memory.values)

    def project(self, memory: Memory) -> list[tuple[Tensor, Tensor]]:
        def laid_out(packed: Tensor) -> Tensor:
            return self.heads(memory.packing.pad(packed)).contiguous()

        return [(laid_out(keys), laid_out(values)) for keys, values in self._sources(memory)]

    def history(self, memory: Memory) -> MaskedHistory | IndexedHistory:
        if is_int8():
            lengths = memory.packing.lengths
            return IndexedHistory(self._sources(memory), lengths, self.shape.heads)
        return MaskedHistory(self.project(memory), memory.packing.mask)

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
    """The state of a search over B examples. `follow` sets how many hypotheses each has."""

    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self._decoder = decoder
        self._history = history = decoder.history(memory)
        self._position = memory.packing.lengths.new_zeros(())
        self.follow, self.select = history.follow, history.select

    def step(self, embedded: Tensor) -> Tensor:
        """States `[B, beam, D]` for each hypothesis's next input `[B, beam, D]`."""
        history = self._history
        history.advance()
        x = self._decoder.place(embedded, self._position)
        for n, layer in enumerate(self._decoder.layers):
            x = layer(x, partial(history.attend_past, n), partial(history.attend_source, n))
        self._position += 1
        return x
