"""Building a module whose weights are about to be loaded."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import init
from torch.overrides import TorchFunctionMode


class Unfilled(TorchFunctionMode):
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
