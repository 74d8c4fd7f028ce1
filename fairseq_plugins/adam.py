"""The update of `--optimizer adam`, in torch's fused kernel: one pass over memory, not seven."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import torch
from fairseq.optim.adam import Adam, FairseqAdam
from torch.optim.adamw import adamw


def can_fuse(optimizer: Any) -> bool:
    return type(optimizer) is FairseqAdam and type(optimizer.optimizer) is Adam


@torch.no_grad()
def fused_step(adam: Adam) -> None:
    """The same update and the same stored state as `adam.step()`."""
    for group in adam.param_groups:
        by_step = defaultdict(list)
        for parameter in (p for p in group["params"] if p.grad is not None):
            if not (state := adam.state[parameter]):
                zeros = torch.zeros_like(parameter)
                state.update(step=0, exp_avg=zeros, exp_avg_sq=zeros.clone())
            by_step[int(state["step"])].append(parameter)
            state["step"] += 1
        beta1, beta2 = group["betas"]
        for step, parameters in by_step.items():
            adamw(
                parameters,
                [p.grad for p in parameters],
                [adam.state[p]["exp_avg"] for p in parameters],
                [adam.state[p]["exp_avg_sq"] for p in parameters],
                [],
                [torch.full((), float(step), device=p.device) for p in parameters],
                fused=True,
                amsgrad=False,
                beta1=beta1,
                beta2=beta2,
                lr=group["lr"],
                weight_decay=group["weight_decay"],
                # fairseq adds epsilon before the bias correction, torch after it
                eps=group["eps"] / math.sqrt(1 - beta2 ** (step + 1)),
                maximize=False,
            )
