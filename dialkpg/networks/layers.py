"""Post-norm Transformer layers over packed tokens. BART and BERT are both made of these."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.packing import Packing


@dataclass(frozen=True)
class Shape:
    """The size of a stack of layers."""

    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int = 1024
    norm_eps: float = 1e-5


@dataclass(frozen=True)
class Dropout:
    """Dropout rates, in training only."""

    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0


# Maps packed projections to the packed result of attention. It hides whether the keys come
# from the same pass (training) or from a cache (search), so that each layer has one forward.
Attend = Callable[[Tensor], Tensor]


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    heads: int,
    visible: Tensor | None,
    dropout: float = 0.0,
) -> Tensor:
    """Multi-head attention of `[B, Q, D]` over `[B, K, D]`.

    `visible` is `[B, Q or 1, K]`; without it, attention is causal.
    """
    query, key, value = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    mask = None if visible is None else visible[:, None]
    mixed = F.scaled_dot_product_attention(query, key, value, mask, dropout, is_causal=mask is None)
    return mixed.transpose(1, 2).flatten(2)


class Sublayer(nn.Module):
    """A projection, some operation on it, a projection back, the residual and the norm."""

    def __init__(self, shape: Shape, into: int, back: int, dropout: float) -> None:
        super().__init__()
        self.into = nn.Linear(shape.width, into)
        self.back = nn.Linear(back, shape.width)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(shape.width, shape.norm_eps)

    def forward(self, x: Tensor, operation: Callable[[Tensor], Tensor]) -> Tensor:
        return self.norm(x + self.dropout(self.back(operation(self.into(x)))))


class EncoderLayer(nn.Module):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__()
        self.attention = Sublayer(shape, 3 * shape.width, shape.width, dropout.residual)
        self.feed_forward = Sublayer(shape, shape.inner_width, shape.inner_width, dropout.residual)
        self.activation = nn.Sequential(nn.GELU(), nn.Dropout(dropout.activation))

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.feed_forward(self.attention(x, attend), self.activation)


class DecoderLayer(EncoderLayer):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__(shape, dropout)
        self.cross_attention = Sublayer(shape, shape.width, shape.width, dropout.residual)
        self.source_key = nn.Linear(shape.width, shape.width)
        self.source_value = nn.Linear(shape.width, shape.width)

    def forward(self, x: Tensor, attend: Attend, attend_source: Attend) -> Tensor:  # type: ignore[override]
        x = self.cross_attention(self.attention(x, attend), attend_source)
        return self.feed_forward(x, self.activation)


class Stack(nn.Module):
    """Learned positions, a norm, then layers of one kind."""

    def __init__(self, shape: Shape, dropout: Dropout, layer: type[EncoderLayer]) -> None:
        super().__init__()
        self.shape = shape
        self.positions = nn.Embedding(shape.positions, shape.width)
        self.norm = nn.LayerNorm(shape.width, shape.norm_eps)
        self.dropout = nn.Dropout(dropout.residual)
        self.layers = nn.ModuleList(layer(shape, dropout) for _ in range(shape.layers))
        self._attention_dropout = dropout.attention

    def place(self, embedded: Tensor, positions: Tensor) -> Tensor:
        """The first layer's input."""
        return self.dropout(self.norm(embedded + self.positions(positions)))

    def attend(self, query: Tensor, key: Tensor, value: Tensor, visible: Tensor | None) -> Tensor:
        dropout = self._attention_dropout if self.training else 0.0
        return attention(query, key, value, self.shape.heads, visible, dropout)

    def attend_within(self, packing: Packing, causal: bool) -> Attend:
        """Self-attention in which a token sees only its own sequence."""
        visible = None if causal else packing.mask[:, None]

        def attend(projected: Tensor) -> Tensor:
            query, key, value = packing.pad(projected).chunk(3, -1)
            return packing.unpad(self.attend(query, key, value, visible))

        return attend


class Encoder(Stack):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__(shape, dropout, EncoderLayer)

    def forward(self, embedded: Tensor, windows: Packing) -> Tensor:
        """Encode each window of `[N, D]` on its own, with positions restarting."""
        x = self.place(embedded, windows.positions)
        attend = self.attend_within(windows, causal=False)
        for layer in self.layers:
            x = layer(x, attend)
        return x
