"""The device, and mixed precision on it. Weights stay in fp32, so that small updates count."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

PRECISIONS = ("auto", "fp32", "bf16")


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bf16. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def uses_bf16(precision: str, device: torch.device) -> bool:
    return precision == "bf16" or (precision == "auto" and has_fast_bf16(device))


def autocast(precision: str, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, uses_bf16(precision, device))


@contextmanager
def full_precision() -> Iterator[None]:
    """Suspends mixed precision on the CPU. Unlike one `torch.autocast` object, it can nest."""
    with torch.autocast("cpu", enabled=False):
        yield


def to_autocast_dtype(x: torch.Tensor) -> torch.Tensor:
    """`x` in the precision of the products that will read it."""
    kind = x.device.type
    return x.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else x


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
