"""The device, and mixed precision on it. Weights stay in fp32, so that small updates count."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import torch
lazy from numba.core.registry import cpu_target

lazy from dialkpg.networks.layers import Shape

PRECISIONS = ("auto", "fp32", "bf16")
_NARROWEST_INT8 = 256  # a narrower network gains nothing

_int8 = ContextVar("int8", default=False)
is_int8 = _int8.get  # whether layers now run on `dialkpg.kernels`


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bf16. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@cache
def has_fast_int8() -> bool:
    """Whether Numba compiles for a processor with VNNI."""
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return "+avx512vnni" in features or "+avxvnni" in features


def uses_bf16(precision: str, device: torch.device) -> bool:
    return precision == "bf16" or (precision == "auto" and has_fast_bf16(device))


def autocast(precision: str, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, uses_bf16(precision, device))


def suits_int8(shape: Shape) -> bool:
    """The kernels work on 64 columns at a time."""
    is_whole = shape.width % 64 == shape.inner_width % 64 == 64 % shape.head_width == 0
    return is_whole and shape.width >= _NARROWEST_INT8


def uses_int8(precision: str, device: torch.device, shape: Shape) -> bool:
    """Whether a search does. Its decoder needs heads of all 64 columns."""
    is_wanted = precision == "auto" and device.type == "cpu"
    return is_wanted and shape.head_width == 64 and suits_int8(shape) and has_fast_int8()


@contextmanager
def int8(enabled: bool) -> Iterator[None]:
    token = _int8.set(enabled)
    try:
        yield
    finally:
        _int8.reset(token)


@contextmanager
def searching(precision: str, device: torch.device, shape: Shape) -> Iterator[None]:
    """As `autocast`, without gradients. With `auto`, a CPU that can runs the layers in int8."""
    with torch.no_grad(), autocast(precision, device), int8(uses_int8(precision, device, shape)):
        yield


def carried_over[Argument, Result](
    run: Callable[[Argument], Result],
) -> Callable[[Argument], Result]:
    """`run` for another thread, which otherwise starts in fp32 and with gradients."""
    is_mixed, was_int8 = torch.is_autocast_enabled("cpu"), is_int8()

    def wrapped(argument: Argument) -> Result:
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, is_mixed), int8(was_int8):
            return run(argument)

    return wrapped


@contextmanager
def full_precision() -> Iterator[None]:
    """Suspends mixed precision on the CPU. Unlike one `torch.autocast` object, it can nest."""
    with torch.autocast("cpu", enabled=False):
        yield


def lowered(x: torch.Tensor) -> torch.Tensor:
    """`x` in the precision of the products that will read it."""
    kind = x.device.type
    is_mixed = torch.is_autocast_enabled(kind) and not is_int8()
    return x.to(torch.get_autocast_dtype(kind)) if is_mixed else x


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
