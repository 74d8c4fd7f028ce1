"""`--optimizer adam` in two passes over the gradients, where fairseq's own takes ten.

A task cannot choose its optimizer's class, so this one is registered in place of fairseq's.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.optim import OPTIMIZER_REGISTRY, FairseqOptimizer, adam, register_optimizer
from fairseq.optim.bmuf import FairseqBMUF
from omegaconf import II
from torch import Tensor
from torch.optim.adamw import adamw


@dataclass
class AdamOptions(adam.FairseqAdamConfig):
    fp16: bool = II("common.fp16")
    bf16: bool = II("common.bf16")
    amp: bool = II("common.amp")
    zero_sharding: Any = II("distributed_training.zero_sharding")


def raise_rate(parameters: Iterable[Tensor], wanted: float, peak: float) -> None:
    """Give `parameters` a higher peak rate, on the same schedule. Only the class below reads it.

    fairseq's schedulers set one rate for all parameter groups, and a second group would keep stored
    optimizer states from loading, so each parameter carries its own factor.
    """
    for parameter in parameters:
        parameter.lr_factor = max(wanted / peak, 1) if peak else 1  # type: ignore[attr-defined]


def reads_own_rates(optimizer: FairseqOptimizer) -> bool:
    """Whether `raise_rate` has any effect under `optimizer`."""
    inner = optimizer._optimizer if isinstance(optimizer, FairseqBMUF) else optimizer
    return isinstance(inner, FairseqAdam)


del OPTIMIZER_REGISTRY["adam"]


@register_optimizer("adam", dataclass=AdamOptions)
class FairseqAdam(adam.FairseqAdam):
    """The same update and the same stored state. Scaling and clipping wait for the fused kernel.

    It has the same name too, since fairseq resumes only with an optimizer of the stored name.
    """

    _factor: Tensor | float = 1.0  # what the gradients are yet to be multiplied by

    def __init__(self, cfg: AdamOptions, params: list[Tensor]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        self._optimizer = adam.Adam(params, **self.optimizer_config)

    @classmethod
    def build_optimizer(cls, cfg: AdamOptions, params: list[Tensor]) -> adam.FairseqAdam:
        """The wrappers for these options step the inner optimizer, so they get fairseq's own."""
        is_mixed = cfg.fp16 or cfg.bf16 or cfg.amp or cfg.fp16_adam_stats
        is_wrapped = is_mixed or cfg.tpu or str(cfg.zero_sharding) != "none"
        return (adam.FairseqAdam if is_wrapped else cls)(cfg, params)

    def multiply_grads(self, c: Tensor | float) -> None:
        self._factor = self._factor * c

    def clip_grad_norm(
        self, max_norm: float, aggregate_norm_fn: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        gradients = [p.grad for p in self.params if p.grad is not None]
        norm = self._factor * torch.nn.utils.get_total_norm(gradients)
        norm = aggregate_norm_fn(norm) if aggregate_norm_fn else norm
        if max_norm > 0:
            self.multiply_grads((max_norm / (norm + 1e-6)).clamp(max=1))
        return norm

    def zero_grad(self) -> None:
        super().zero_grad()
        self._factor = 1.0

    @torch.no_grad()
    def step(self, closure: None = None, scale: float = 1.0, groups: None = None) -> None:
        for group in self.param_groups:
            by_step = defaultdict(list)
            for parameter in (p for p in group["params"] if p.grad is not None):
                if not (state := self.optimizer.state[parameter]):
                    zeros = torch.zeros_like(parameter)
                    state.update(step=0, exp_avg=zeros, exp_avg_sq=zeros.clone())
                by_step[int(state["step"]), getattr(parameter, "lr_factor", 1)].append(parameter)
                state["step"] += 1
            for (step, factor), parameters in by_step.items():
                self._update(
                    parameters, group | {"lr": factor * group["lr"]}, step, scale / self._factor
                )
        self._factor = 1.0

    def _update(
        self, parameters: list[Any], group: dict[str, Any], step: int, divisor: Tensor | float
    ) -> None:
        states, device = [self.optimizer.state[p] for p in parameters], parameters[0].device
        beta1, beta2 = group["betas"]
        adamw(
            parameters,
            [p.grad for p in parameters],
            [state["exp_avg"] for state in states],
            [state["exp_avg_sq"] for state in states],
            [],
            [torch.full((), float(step), device=device) for _ in parameters],
            fused=True,
            grad_scale=torch.as_tensor(divisor, dtype=torch.float32, device=device),
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            # fairseq adds epsilon before the bias correction, torch after it
            eps=group["eps"] / math.sqrt(1 - beta2 ** (step + 1)),
            maximize=False,
        )
