"""The backbone's matrix products: with a low-rank adapter in training, prepacked in inference."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.precision import is_int8, lowered
lazy from dialkpg.kernels.products import Matrix

_PACKING = Lock()


class Weighted(nn.Module):
    """A `weight` `[outputs, inputs]` to multiply by, to which an adapter may add."""

    weight: Tensor

    def __init__(self) -> None:
        super().__init__()
        self._packed: tuple[object, Any] | None = None

    def merged(self) -> Tensor:
        """The weight with its adapter added."""
        raise NotImplementedError

    def train(self, mode: bool = True) -> Self:
        if mode:  # fairseq's optimizers change weights without raising their version
            self._packed = None
        return super().train(mode)

    def _prepacked(self, kind: str, pack: Callable[[Tensor], Any]) -> Any:
        stamp = (
            kind,
            [(p.data_ptr(), p._version) for p in self._parameters.values() if p is not None],
        )
        if self._packed is None or self._packed[0] != stamp:
            with _PACKING:  # threads that get here together pack it once
                if self._packed is None or self._packed[0] != stamp:
                    self._packed = stamp, pack(self.merged())
        return self._packed[1]

    def can_prepack(self, x: Tensor) -> bool:
        return is_int8() or (
            not (self.training or torch.is_grad_enabled())
            and x.is_cpu
            and x.dtype == torch.bfloat16
            and torch.backends.mkldnn.is_available()
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )

    def prepacked_product(self, x: Tensor, bias: Tensor | None, gelu: bool = False) -> Tensor:
        """oneDNN otherwise rearranges the weight in each call, which is most of a search step."""
        if is_int8():
            return self._prepacked("int8", lambda weight: Matrix(weight, bias))(x, gelu)
        ops = torch.ops.mkldnn
        packed = self._prepacked(
            "bf16", lambda weight: ops._reorder_linear_weight(weight.to(x), 64)
        )
        return ops._linear_pointwise(
            x, packed, bias, *(("gelu", [], "none") if gelu else ("none", [], ""))
        )


class Linear(Weighted):
    def __init__(self, inputs: int, outputs: int, gelu: bool = False) -> None:
        super().__init__()
        self.gelu = gelu  # on the result
        self.weight = nn.Parameter(torch.empty(outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.down: nn.Parameter | None = None
        self.up: nn.Parameter | None = None

    def adapt(self, rank: int) -> None:
        """Freeze the weight and learn `up @ down` beside it, from zero (LoRA, Hu et al., 2022)."""
        outputs, inputs = self.weight.requires_grad_(False).shape
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def merged(self) -> Tensor:
        if self.up is None or self.down is None:
            return self.weight
        with torch.autocast(self.weight.device.type, enabled=False):
            return self.weight.addmm(self.up, self.down)

    def forward(self, x: Tensor) -> Tensor:
        if self.can_prepack(x := lowered(x)):
            return self.prepacked_product(x, self.bias, self.gelu)
        # Adding the bias afterwards is faster than a product that accumulates onto it.
        y = F.linear(x, self.weight).add_(lowered(self.bias))
        if self.up is not None and self.down is not None:
            y.add_(F.linear(F.linear(x, self.down), self.up))
        return F.gelu(y) if self.gelu else y


class _Int8Linear(nn.Module):
    def __init__(self, linear: Linear) -> None:
        super().__init__()
        self._matrix, self._gelu = Matrix(linear.merged(), linear.bias), linear.gelu

    def forward(self, x: Tensor) -> Tensor:
        return self._matrix(x, self._gelu)


@torch.no_grad()
def keep_only_int8(module: nn.Module) -> None:
    """Pack each `Linear` with its adapter, and free its matrix, which takes four times the room."""
    for name, child in module.named_children():
        if isinstance(child, Linear):
            setattr(module, name, _Int8Linear(child))
        else:
            keep_only_int8(child)
