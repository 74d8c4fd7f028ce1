"""The weights of a network that trained with low-rank adapters."""

from dataclasses import replace

import torch
from torch import Tensor

from dialkpg.networks.bart import Bart, BartConfig
from dialkpg.networks.linear import Weighted


def frozen_names(network: Bart) -> list[str]:
    """The weights that adapters leave as the base model has them."""
    return [name for name, weight in network.named_parameters() if not weight.requires_grad]


def unadapted[Config: BartConfig](config: Config) -> Config:
    return replace(config, lora_rank=0)


@torch.no_grad()
def merged_weights(network: Bart) -> dict[str, Tensor]:
    """The weights with which the `unadapted` network computes the same."""
    weights = dict(network.state_dict())
    for name, module in network.named_modules():
        if isinstance(module, Weighted):
            for own, _ in module.named_parameters():
                if own not in ("weight", "bias"):
                    del weights[f"{name}.{own}"]
            weights[f"{name}.weight"] = module.merged().detach()
    return weights
