"""The two numeric back ends: torch's own operations, and the int8 kernels of `dialkpg.kernels`.

A network is built on torch's. `quantized` gives its counterpart on the int8 kernels, once, when a
model is loaded for search. The layers are the same code under both.
"""

import copy
from collections.abc import Iterable
from functools import cache

import torch
from torch import Tensor, nn
lazy from numba.core.registry import cpu_target

from dialkpg.networks.attention import KVCache, attention, split_heads
from dialkpg.networks.config import Shape
from dialkpg.networks.packing import Packing
from dialkpg.networks.precision import to_autocast_dtype
lazy from dialkpg.kernels.attention import attend_within
lazy from dialkpg.kernels.kv_cache import IndexedKVCache
lazy from dialkpg.kernels.norms import add_and_norm
lazy from dialkpg.kernels.ranking import logsumexp, topk

_NARROWEST_INT8 = 256  # a narrower network gains nothing

type Sources = Iterable[tuple[Tensor, Tensor]]  # each layer's packed keys and values


class Backend:
    """torch's operations, for training and for search on any device."""

    encoder_tokens: int | None = None  # the most that go through the encoder's layers together

    def cast(self, x: Tensor) -> Tensor:
        """`x` in the type that states have between layers."""
        return to_autocast_dtype(x)

    def add_and_norm(self, update: Tensor, x: Tensor, norm: nn.LayerNorm) -> Tensor:
        return norm(update.add_(x))

    def self_attention(
        self, projected: Tensor, packing: Packing, heads: int, causal: bool, rate: float
    ) -> Tensor:
        """From packed queries, keys and values side by side. A token sees its own sequence."""
        query, key, value = packing.pad(projected).chunk(3, -1)
        visible = None if causal else packing.mask[:, None]
        mixed = attention(query, split_heads(key, heads), split_heads(value, heads), visible, rate)
        return packing.unpad(mixed)

    def kv_cache(self, sources: Sources, packing: Packing, heads: int) -> KVCache | IndexedKVCache:
        return KVCache(sources, packing, heads)

    def logsumexp(self, logits: Tensor) -> Tensor:
        return logits.logsumexp(-1, keepdim=True)

    def topk(self, logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return logits.topk(k)


class Int8Backend(Backend):
    """For search on a CPU. States stay in fp32, and each product quantizes its own input."""

    encoder_tokens = 520  # whose states stay in the processor's cache

    def cast(self, x: Tensor) -> Tensor:
        return x

    def add_and_norm(self, update: Tensor, x: Tensor, norm: nn.LayerNorm) -> Tensor:
        return add_and_norm(update, x, norm)

    def self_attention(
        self, projected: Tensor, packing: Packing, heads: int, causal: bool, rate: float
    ) -> Tensor:
        if causal:
            return super().self_attention(projected, packing, heads, causal, rate)
        return attend_within(projected, packing.lengths, heads)

    def kv_cache(self, sources: Sources, packing: Packing, heads: int) -> IndexedKVCache:
        return IndexedKVCache(sources, packing.lengths, heads)

    def logsumexp(self, logits: Tensor) -> Tensor:
        return logsumexp(logits)

    def topk(self, logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return topk(logits, k)


TORCH, INT8 = Backend(), Int8Backend()


class BackendModule(nn.Module):
    """A module that computes through its `backend`."""

    backend = TORCH

    def quantize(self) -> None:
        """Switch this one module to int8. Only `quantized` calls it, on a copy."""
        self.backend = INT8


@torch.no_grad()
def quantized[Module: nn.Module](module: Module) -> Module:
    """A copy that runs in int8, without gradients. It shares all weights but the matrices."""
    twin = copy.copy(module)
    twin.training = False
    twin._parameters = dict(module._parameters)
    twin._modules = {name: quantized(child) for name, child in module.named_children()}
    if isinstance(twin, BackendModule):
        twin.quantize()
    return twin


@cache
def has_fast_int8() -> bool:
    """Whether Numba compiles for a processor with VNNI."""
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return "+avx512vnni" in features or "+avxvnni" in features


def suits_int8(shape: Shape) -> bool:
    """Whether an encoder does. The kernels work on 64 columns at a time."""
    is_whole = shape.width % 64 == shape.inner_width % 64 == 64 % shape.head_width == 0
    return is_whole and shape.width >= _NARROWEST_INT8


def searches_in_int8(precision: str, device: torch.device, shape: Shape) -> bool:
    """A decoder needs heads of all 64 columns."""
    is_wanted = precision == "auto" and device.type == "cpu"
    return is_wanted and shape.head_width == 64 and suits_int8(shape) and has_fast_int8()
