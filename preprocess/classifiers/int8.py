"""Training through the int8 kernels, which on a CPU multiply about three times as fast as bf16.

Only the frozen matrices are quantized, in both passes. The adapters are not.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.kernels.matmul import Int8Matrix
from dialkpg.networks.bart import Sublayer
from dialkpg.networks.linear import Linear


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Int8Matrix, transposed: Int8Matrix) -> Tensor:
        ctx.transposed = transposed
        return matrix(x, False).to(x.dtype)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(gradients[0], False).to(gradients[0].dtype), None, None


class Int8Linear(Linear):
    """Computes what `linear` does, with the very same parameters under the same names."""

    def __init__(self, linear: Linear) -> None:
        super().__init__(0, 0, linear.gelu)
        self.weight, self.bias, self.down, self.up = (
            linear.weight,
            linear.bias,
            linear.down,
            linear.up,
        )
        self._matrix = Int8Matrix(self.weight, self.bias if self.up is None else None)
        self._transposed = Int8Matrix(self.weight.T, None)

    def forward(self, x: Tensor) -> Tensor:
        if self.down is None or self.up is None:  # below every adapter, where no gradient goes
            return self._matrix(x, self.gelu).to(x.dtype)
        y = F.linear(F.linear(x, self.down), self.up).add_(self.bias.to(x.dtype))
        y.add_(_FrozenProduct.apply(x, self._matrix, self._transposed))
        return F.gelu(y) if self.gelu else y


@contextmanager
def int8_products(network: nn.Module) -> Iterator[None]:
    """Within the block, the layers multiply in int8."""
    sublayers = [module for module in network.modules() if isinstance(module, Sublayer)]
    linears = [(s, name, getattr(s, name)) for s in sublayers for name in ("into", "back")]
    try:
        for sublayer, name, linear in linears:
            setattr(sublayer, name, Int8Linear(linear))
        yield
    finally:
        for sublayer, name, linear in linears:
            setattr(sublayer, name, linear)
