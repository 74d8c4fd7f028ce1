"""The backbone's matrix products: with a LoRA adapter in training, and prepacked in search."""

from threading import Lock
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.backends import BackendModule
from dialkpg.networks.precision import to_autocast_dtype
lazy from dialkpg.kernels.matmul import Int8Matrix

_PACKING = Lock()


class PrepackedWeight(BackendModule):
    """A `weight` `[outputs, inputs]` to multiply by, to which an adapter may add."""

    weight: Tensor
    bias: Tensor | None
    gelu = False  # on the result

    def __init__(self) -> None:
        super().__init__()
        self._int8: Int8Matrix | None = None
        self._bf16: tuple[object, Tensor] | None = None  # the weights' versions, and their packing

    def merged(self) -> Tensor:
        """The weight with its adapter added."""
        raise NotImplementedError

    def quantize(self) -> None:
        super().quantize()
        self._int8, self._bf16 = Int8Matrix(self.merged(), self.bias), None

    def train(self, mode: bool = True) -> Self:
        if mode:  # fairseq's optimizers change weights without raising their version
            self._bf16 = None
        return super().train(mode)

    def _packed_bf16(self) -> Tensor:
        stamp = [(p.data_ptr(), p._version) for p in self._parameters.values() if p is not None]
        if self._bf16 is None or self._bf16[0] != stamp:
            with _PACKING:  # threads that get here together pack it once
                if self._bf16 is None or self._bf16[0] != stamp:
                    weight = self.merged().bfloat16()
                    self._bf16 = stamp, torch.ops.mkldnn._reorder_linear_weight(weight, 64)
        return self._bf16[1]

    def _can_pack_bf16(self, x: Tensor) -> bool:
        return (
            not (self.training or torch.is_grad_enabled())
            and x.is_cpu
            and x.dtype == torch.bfloat16
            and torch.backends.mkldnn.is_available()
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )

    def unpacked_product(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def product(self, x: Tensor) -> Tensor:
        """Without packing, oneDNN rearranges the weight in each call: most of a search step."""
        if self._int8:
            return self._int8(x, self.gelu)
        if not self._can_pack_bf16(x := to_autocast_dtype(x)):
            return self.unpacked_product(x)
        activation, variant = ("gelu", "none") if self.gelu else ("none", "")
        weight = self._packed_bf16()
        return torch.ops.mkldnn._linear_pointwise(x, weight, self.bias, activation, [], variant)


class Linear(PrepackedWeight):
    bias: Tensor

    def __init__(self, inputs: int, outputs: int, gelu: bool = False) -> None:
        super().__init__()
        self.gelu = gelu
        self.weight = nn.Parameter(torch.empty(outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.down: nn.Parameter | None = None
        self.up: nn.Parameter | None = None

    def add_lora(self, rank: int) -> None:
        """Freeze the weight and learn `up @ down` beside it, from zero (LoRA, Hu et al., 2022)."""
        outputs, inputs = self.weight.requires_grad_(False).shape
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def merged(self) -> Tensor:
        if self.up is None or self.down is None:
            return self.weight
        with torch.autocast(self.weight.device.type, enabled=False):
            return self.weight.addmm(self.up, self.down)

    def quantize(self) -> None:
        super().quantize()
        self._parameters.clear()  # the fp32 matrix takes four times the memory

    def forward(self, x: Tensor) -> Tensor:
        return self.product(x)

    def unpacked_product(self, x: Tensor) -> Tensor:
        # Adding the bias afterwards is faster than a product that accumulates onto it.
        y = F.linear(x, self.weight).add_(to_autocast_dtype(self.bias))
        if self.up is not None and self.down is not None:
            y.add_(F.linear(F.linear(x, self.down), self.up))
        return F.gelu(y) if self.gelu else y


def frozen_names(network: nn.Module) -> list[str]:
    """The weights that adapters leave as the base model has them."""
    return [name for name, weight in network.named_parameters() if not weight.requires_grad]


@torch.no_grad()
def merged_weights(network: nn.Module) -> dict[str, Tensor]:
    """The weights with which a network without adapters computes the same."""
    weights = dict(network.state_dict())
    for name, module in network.named_modules():
        if isinstance(module, PrepackedWeight):
            for own, _ in module.named_parameters():
                if own not in ("weight", "bias"):
                    del weights[f"{name}.{own}"]
            weights[f"{name}.weight"] = module.merged().detach()
    return weights
