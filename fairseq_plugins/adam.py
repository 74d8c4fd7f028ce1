"""The update of `--optimizer adam`, in two passes over the gradients instead of ten."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from fairseq.optim.adam import Adam, FairseqAdam
from torch import Tensor
from torch.optim.adamw import adamw


def fuse(optimizer: Any) -> None:
    """Turn a plain `FairseqAdam` into a `FusedAdam`. fairseq builds it, with no hook for tasks."""
    if type(optimizer) is FairseqAdam and type(optimizer.optimizer) is Adam:
        optimizer.__class__ = FusedAdam


class FusedAdam(FairseqAdam):
    """The same update and the same stored state. Scaling and clipping wait for the fused kernel."""

    _factor: Tensor | float = 1.0  # what the gradients are yet to be multiplied by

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
                by_step[int(state["step"])].append(parameter)
                state["step"] += 1
            for step, parameters in by_step.items():
                self._update(parameters, group, step, scale / self._factor)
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


# A checkpoint names its optimizer's class, and fairseq resumes only with one of the same name.
FusedAdam.__name__ = FairseqAdam.__name__
