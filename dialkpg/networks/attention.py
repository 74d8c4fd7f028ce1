"""Multi-head attention, by the kernel that is fastest for the device."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dialkpg.networks.dropout import dropout

_SCORES_AT_A_TIME = 1 << 22  # these stay in the processor's cache


def split_heads(x: Tensor, heads: int) -> Tensor:
    """`[B, T, D]` as `[B, heads, T, D / heads]`."""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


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
        mixed = by_products(query, key, value, mask, rate)
    else:
        mixed = F.scaled_dot_product_attention(
            query, key, value, mask, rate, is_causal=mask is None
        )
    return mixed.transpose(1, 2).flatten(2)


def by_products(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, rate: float
) -> Tensor:
    """`scaled_dot_product_attention`, a few examples at a time."""
    examples, heads, queries, width = query.shape
    if mask is None:
        mask = query.new_ones(queries, queries, dtype=torch.bool).tril().expand(examples, 1, -1, -1)
    bias = query.new_zeros(mask.shape).masked_fill_(~mask, -torch.inf)
    size = max(1, _SCORES_AT_A_TIME // (heads * queries * key.size(2)))
    parts = (x.contiguous().split(size) for x in (query * width**-0.5, key, value, bias))
    mixed = [
        dropout((q @ k.mT).add_(b).softmax(-1), rate) @ v for q, k, v, b in zip(*parts, strict=True)
    ]
    return torch.cat(mixed) if len(mixed) > 1 else mixed[0]
