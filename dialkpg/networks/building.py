"""Building a network from its config, with new weights or with stored ones."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import init
from torch.overrides import TorchFunctionMode

from dialkpg.networks.bart import NETWORKS, Bart
from dialkpg.networks.config import BartConfig


class SkipInit(TorchFunctionMode):
    """No random numbers are drawn, and the weights take no memory. Load them with `assign=True`.

    The meta device would do the same, but its first use imports torch's compiler: over a second.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func in (init.normal_, init.uniform_, init.kaiming_uniform_):
            return kwargs["tensor"]
        if func in (torch.empty, torch.randn):
            return torch.empty((), **kwargs or {}).expand(*args)
        return func(*args, **kwargs or {})


def build_network(config: BartConfig) -> Bart:
    """The network of the config's class, or of its nearest base class that has one."""
    return next(NETWORKS[kind] for kind in type(config).__mro__ if kind in NETWORKS)(config)


def network_from_weights(config: BartConfig, weights: Mapping[str, Tensor] | None) -> Bart:
    """A network on these very tensors where they are fp32, or on none. Nothing is initialized."""
    with SkipInit():
        network = build_network(config)
    if weights is not None:
        network.load_state_dict(weights, assign=True)
    return network.float()
