"""Multi-head attention, by torch's fastest kernel for the device, and its KV cache."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor

from dialkpg.networks.dropout import dropout
from dialkpg.networks.packing import Packing

_BLOCK_SCORES = 1 << 22  # these stay in the processor's cache
_GROWTH_STEPS = 16  # that a KV cache makes room for at a time


def split_heads(x: Tensor, heads: int) -> Tensor:
    """`[B, T, D]` as `[B, heads, T, D / heads]`."""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


def padded_heads(
    source: tuple[Tensor, Tensor], packing: Packing, heads: int
) -> tuple[Tensor, Tensor]:
    """Packed keys and values `[N, D]` as `[B, heads, T, D / heads]`."""
    keys, values = (split_heads(packing.pad(x), heads).contiguous() for x in source)
    return keys, values


def attention(
    query: Tensor, key: Tensor, value: Tensor, visible: Tensor | None, rate: float = 0.0
) -> Tensor:
    """`[B, Q, D]` attends over K keys and values in heads, with dropout at `rate`.

    `visible` is `[B, Q or 1, K]`; without it, attention is causal.
    """
    query = split_heads(query, key.size(1))
    mask = None if visible is None else visible[:, None]
    # torch's fused CPU kernel multiplies bf16 several times slower than plain products do, and
    # has no dropout.
    if query.is_cpu and (rate or query.dtype == torch.bfloat16):
        mixed = attention_by_matmul(query, key, value, mask, rate)
    else:
        mixed = F.scaled_dot_product_attention(
            query, key, value, mask, rate, is_causal=mask is None
        )
    return mixed.transpose(1, 2).flatten(2)


def attention_by_matmul(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, rate: float
) -> Tensor:
    """`scaled_dot_product_attention`, a few examples at a time."""
    examples, heads, queries, width = query.shape
    if mask is None:
        mask = query.new_ones(queries, queries, dtype=torch.bool).tril().expand(examples, 1, -1, -1)
    bias = query.new_zeros(mask.shape).masked_fill_(~mask, -torch.inf)
    size = max(1, _BLOCK_SCORES // (heads * queries * key.size(2)))
    parts = (x.contiguous().split(size) for x in (query * width**-0.5, key, value, bias))
    mixed = [
        dropout((q @ k.mT).add_(b).softmax(-1), rate) @ v for q, k, v, b in zip(*parts, strict=True)
    ]
    return torch.cat(mixed) if len(mixed) > 1 else mixed[0]


class KVCache:
    """A search's keys and values. An example's hypotheses share those of its source.

    Their own keys and values stay where they were written: when beams change places, only the
    mask of ancestors is reordered.
    """

    def __init__(
        self, sources: Iterable[tuple[Tensor, Tensor]], packing: Packing, heads: int
    ) -> None:
        """`sources` are each layer's packed cross-attention keys and values."""
        self._sources = [padded_heads(source, packing, heads) for source in sources]
        self._source_visible = packing.mask[:, None]
        keys = self._sources[0][0]
        examples, self._heads, _, width = keys.shape
        # For each layer, [2, B, heads, capacity, D / heads]: keys and values, `beam` a step.
        # Attention reads all of the capacity, since a slice of it would have to be copied.
        self._past = [keys.new_empty(2, examples, self._heads, 0, width) for _ in self._sources]
        self._ancestors = packing.mask.new_empty(examples, 1, 0)
        self._slots = slice(0, 0)  # where this step's tokens go

    def advance(self) -> None:
        """Begin a step."""
        _, beam, capacity = self._ancestors.shape
        self._slots = slice(self._slots.stop, self._slots.stop + beam)
        if self._slots.stop > capacity:
            more = _GROWTH_STEPS * beam
            self._past = [F.pad(past, (0, 0, 0, more)) for past in self._past]
            self._ancestors = F.pad(self._ancestors, (0, more))
        self._ancestors[..., self._slots] = torch.eye(beam, device=self._ancestors.device).bool()

    def attend_past(self, layer: int, projected: Tensor) -> Tensor:
        query, key, value = projected.chunk(3, -1)
        past = self._past[layer]
        past[0, :, :, self._slots] = split_heads(key, self._heads)
        past[1, :, :, self._slots] = split_heads(value, self._heads)
        return attention(query, past[0], past[1], self._ancestors)

    def attend_source(self, layer: int, query: Tensor) -> Tensor:
        return attention(query, *self._sources[layer], self._source_visible)

    def reorder(self, parents: Tensor) -> None:
        """Let each hypothesis continue the one that `parents` `[B, beam]` names."""
        self._ancestors = self._ancestors.take_along_dim(parents[..., None], 1)

    def select(self, examples: Tensor) -> None:
        """Keep these examples, in this order."""
        self._sources = [(key[examples], value[examples]) for key, value in self._sources]
        self._source_visible = self._source_visible[examples]
        self._past = [past[:, examples] for past in self._past]
        self._ancestors = self._ancestors[examples]
