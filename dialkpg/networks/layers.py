"""Post-norm Transformer layers over packed tokens. BART and BERT are both made of these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from dialkpg.networks.attention import attention, split_heads
from dialkpg.networks.dropout import dropout, dropout_mask
from dialkpg.networks.linear import Linear
from dialkpg.networks.packing import Packing
from dialkpg.networks.precision import is_int8, lowered
from dialkpg.runs import batches
lazy from dialkpg.kernels.attention import attend_within
lazy from dialkpg.kernels.norms import add_and_norm

_CACHED_TOKENS = 520  # that an int8 encoder takes at a time: their states stay in the cache


@dataclass(frozen=True)
class Shape:
    """The size of a stack of layers."""

    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int = 1024
    norm_eps: float = 1e-5

    @property
    def head_width(self) -> int:
        return self.width // self.heads


@dataclass(frozen=True)
class Dropout:
    """Dropout rates, in training only."""

    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0


# Maps packed projections to the packed result of attention. It hides whether the keys come
# from the same pass (training) or from a cache (search), so that each layer has one forward.
Attend = Callable[[Tensor], Tensor]


class Sublayer(nn.Module):
    """A projection, some operation on it, a projection back, the residual and the norm."""

    def __init__(self, shape: Shape, into: int, back: int, rate: float, gelu: bool = False) -> None:
        super().__init__()
        self.into = Linear(shape.width, into, gelu)
        self.back = Linear(back, shape.width)
        self.rate = rate
        self.norm = nn.LayerNorm(shape.width, shape.norm_eps)

    def forward(self, x: Tensor, operation: Callable[[Tensor], Tensor]) -> Tensor:
        update = self.back(operation(self.into(x)))
        if self.training and self.rate:
            return self.norm(torch.addcmul(x, update, dropout_mask(update, self.rate)))
        if is_int8():
            return add_and_norm(update, x, self.norm)
        return self.norm(update.add_(x))


class EncoderLayer(nn.Module):
    def __init__(self, shape: Shape, rates: Dropout) -> None:
        super().__init__()
        self.attention = Sublayer(shape, 3 * shape.width, shape.width, rates.residual)
        self.feed_forward = Sublayer(
            shape, shape.inner_width, shape.inner_width, rates.residual, gelu=True
        )
        self.rates = rates

    def thinned(self, x: Tensor) -> Tensor:
        return dropout(x, self.rates.activation * self.training)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.feed_forward(self.attention(x, attend), self.thinned)


class DecoderLayer(EncoderLayer):
    def __init__(self, shape: Shape, rates: Dropout) -> None:
        super().__init__(shape, rates)
        self.cross_attention = Sublayer(shape, shape.width, shape.width, rates.residual)
        self.source_key = Linear(shape.width, shape.width)
        self.source_value = Linear(shape.width, shape.width)

    def forward(self, x: Tensor, attend: Attend, attend_source: Attend) -> Tensor:  # type: ignore[override]
        x = self.cross_attention(self.attention(x, attend), attend_source)
        return self.feed_forward(x, self.thinned)


class Stack(nn.Module):
    """Learned positions, a norm, then layers of one kind."""

    def __init__(self, shape: Shape, rates: Dropout, layer: type[EncoderLayer]) -> None:
        super().__init__()
        self.shape = shape
        self.positions = nn.Embedding(shape.positions, shape.width)
        self.norm = nn.LayerNorm(shape.width, shape.norm_eps)
        self.layers = nn.ModuleList(layer(shape, rates) for _ in range(shape.layers))
        self.rates = rates

    def place(self, embedded: Tensor, positions: Tensor) -> Tensor:
        """The first layer's input. Under mixed precision, all states from here on are bf16."""
        x = lowered(self.norm(embedded + self.positions(positions)))
        return dropout(x, self.rates.residual * self.training)

    def heads(self, x: Tensor) -> Tensor:
        return split_heads(x, self.shape.heads)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, visible: Tensor | None) -> Tensor:
        rate = self.rates.attention * self.training
        return attention(query, key, value, visible, rate)

    def attend_within(self, packing: Packing, causal: bool) -> Attend:
        """Self-attention in which a token sees only its own sequence."""
        if is_int8() and not causal:
            return partial(attend_within, lengths=packing.lengths, heads=self.shape.heads)
        visible = None if causal else packing.mask[:, None]

        def attend(projected: Tensor) -> Tensor:
            query, key, value = packing.pad(projected).chunk(3, -1)
            return packing.unpad(self.attend(query, self.heads(key), self.heads(value), visible))

        return attend


class Encoder(Stack):
    def __init__(self, shape: Shape, rates: Dropout) -> None:
        super().__init__(shape, rates, EncoderLayer)

    def forward(
        self, embedded: Tensor, windows: Packing, positions: Tensor | None = None
    ) -> Tensor:
        """Encode each window of `[N, D]` on its own. Without `positions`, each starts at 0."""
        x = self.place(embedded, windows.positions if positions is None else positions)
        if not is_int8():
            return self._through_layers(x, windows)
        lengths = windows.lengths.tolist()
        runs = [windows.lengths[r] for r in batches(range(len(lengths)), lengths, _CACHED_TOKENS)]
        parts = x.split([int(run.sum()) for run in runs])
        return torch.cat(list(map(self._through_layers, parts, map(Packing, runs), strict=True)))

    def _through_layers(self, x: Tensor, windows: Packing) -> Tensor:
        attend = self.attend_within(windows, causal=False)
        for layer in self.layers:
            x = layer(x, attend)
        return x
