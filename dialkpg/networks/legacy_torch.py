"""Files that `torch.save` wrote before torch 1.6, such as fairseq's released BART.

torch reads them only with its safety check off. This reader builds tensors and plain values and
nothing else. Such a file is five pickles (a magic number, a version, system facts, the object, and
its storages' keys), and then each storage as an 8-byte count and its little-endian elements.
"""

import argparse
import os
import pickle
from collections import OrderedDict
from typing import Any, BinaryIO

import torch
from torch import Tensor

_MAGIC = 0x1950A86A20F9469CFC6C
_DTYPES = frozendict(
    Double=torch.float64,
    Float=torch.float32,
    Half=torch.float16,
    BFloat16=torch.bfloat16,
    Long=torch.int64,
    Int=torch.int32,
    Byte=torch.uint8,
    Bool=torch.bool,
)


class _Meter:
    """An inert stand-in for the progress meters that older fairseq releases pickled."""


def _tensor(storage: Tensor, offset: int, size: Any, stride: Any, *_rest: Any) -> Tensor:
    return storage.as_strided(size, stride, offset)  # which checks the bounds


_METERS = tuple(f"fairseq.meters.{kind}Meter" for kind in ("Average", "Time", "Stopwatch"))
_GLOBALS: frozendict[str, Any] = frozendict(
    {
        "argparse.Namespace": argparse.Namespace,
        "collections.OrderedDict": OrderedDict,
        "torch._utils._rebuild_tensor_v2": _tensor,
        **dict.fromkeys(_METERS, _Meter),
        **{f"torch.{name}Storage": dtype for name, dtype in _DTYPES.items()},
    }
)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.storages: dict[str, Tensor] = {}
        self._bytes_left = os.fstat(file.fileno()).st_size

    def find_class(self, module: str, name: str) -> Any:
        return _GLOBALS[f"{module}.{name}"]

    def persistent_load(self, identifier: Any) -> Tensor:
        _, dtype, key, _device, count, _view = identifier
        if key not in self.storages:
            self._bytes_left -= count * dtype.itemsize
            if self._bytes_left < 0:
                raise EOFError
            self.storages[key] = torch.zeros(count, dtype=dtype)
        return self.storages[key]


def read_legacy(file: BinaryIO) -> Any:
    """Raises `LookupError` for any class outside the list above."""
    magic, _version, _system = (_Unpickler(file).load() for _ in range(3))
    if magic != _MAGIC:
        raise pickle.UnpicklingError("not a file of torch")
    state = (reader := _Unpickler(file)).load()
    for key in _Unpickler(file).load():
        storage = reader.storages[key]
        count = int.from_bytes(file.read(8), "little")
        read = file.readinto(storage.view(torch.uint8).numpy())  # type: ignore[attr-defined]
        if (count, read) != (len(storage), storage.nbytes):
            raise EOFError
    return state
