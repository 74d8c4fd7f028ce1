"""Figures that show whether salience and latent topics carry anything."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from dialkpg.networks.bart import Memory
from dialkpg.networks.msam import Msam
from dialkpg.tokenization.salience import CLASSES


def spread(vectors: Tensor) -> float:
    """The mean distance of `[B, D]` from their mean. Unit vectors have 0 to 1."""
    return float((vectors - vectors.mean(0)).norm(dim=1).mean())


def entropy(distributions: Tensor) -> Tensor:
    """Of each row of `[B, K]`, in bits."""
    return torch.special.entr(distributions.float()).sum(1) / math.log(2)


def salience_of(memory: Memory) -> Tensor:
    """`[N, D]`: what MSAM added to the keys."""
    return memory.keys.float() - memory.values.float()


@contextmanager
def salience_figures(network: Msam) -> Iterator[dict[str, Tensor]]:
    """Filled by a pass through `network`, with `[N]` each.

    `salience_ratio` is the salience's norm over the key's, and `LEVEL_share` a level's part of
    the mix.
    """
    figures: dict[str, Tensor] = {}

    def record_shares(shares: Tensor) -> None:
        columns = shares.detach().float().T
        figures.update(zip((f"{level}_share" for level in CLASSES), columns, strict=True))

    @torch.no_grad()
    def record_memory(_decoder: Any, args: tuple[Any, Any, Memory]) -> None:
        keys = args[2].keys.float()
        figures["salience_ratio"] = salience_of(args[2]).norm(dim=1) / keys.norm(dim=1)
        if network.config.salience == "linear":
            record_shares(network.linear_mix.softmax(0).expand(len(keys), -1))

    with ExitStack() as hooks:
        if network.levels:
            hooks.enter_context(network.decoder.register_forward_pre_hook(record_memory))
        if network.gate:
            hook = network.gate.register_forward_hook(lambda _, __, shares: record_shares(shares))
            hooks.enter_context(hook)
        yield figures
