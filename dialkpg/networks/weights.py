"""Files of weights: reading them safely, writing them, and renaming their layers."""

import argparse
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.hub import model_file


class _Meter:
    """An inert stand-in for the progress meters that older fairseq releases pickled."""


_ALLOWED: list[Any] = [
    argparse.Namespace,
    *((_Meter, f"fairseq.meters.{kind}Meter") for kind in ("Average", "Time", "Stopwatch")),
]


def read_torch_file(path: str | Path) -> dict[str, Any]:
    """A `torch.save` file. Only tensors and plain values load, so no code in it can run."""
    with open(path, "rb") as file:
        is_zip = file.read(2) == b"PK"  # files from before torch 1.6 cannot be memory-mapped
    try:
        with torch.serialization.safe_globals(_ALLOWED):
            state = torch.load(path, map_location="cpu", weights_only=True, mmap=is_zip)
    except pickle.UnpicklingError, RuntimeError, EOFError, LookupError, OSError, ValueError:
        state = None
    if not isinstance(state, dict):
        raise InputError(f"{path}: not a checkpoint, cut short, or holding code that may not run")
    return state


def read_safetensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise InputError(f"{path}: damaged ({error}); fetch or make it again") from None


def write_safetensors(path: Path, weights: Mapping[str, Tensor]) -> None:
    # Not `save_file`, which ignores the umask, and reports a full disk as no `OSError`
    path.write_bytes(save({k: v.contiguous() for k, v in weights.items()}, {"format": "pt"}))


def read_hub_weights(model: str) -> dict[str, Tensor]:
    """A Hugging Face model's weights. Older models have only a `pytorch_model.bin`."""
    path = model_file(model, "model.safetensors", "pytorch_model.bin")
    return read_safetensors(path) if path.name == "model.safetensors" else read_torch_file(path)


def rename_layers(
    theirs: dict[str, Tensor], stack: str, prefix: str, names: dict[str, list[str]], layers: int
) -> dict[str, Tensor]:
    """The layers under their `prefix` as those of our `stack`, joining q, k and v."""

    def joined(tensors: list[Tensor]) -> Tensor:
        return torch.cat(tensors) if len(tensors) > 1 else tensors[0]

    return {
        f"{stack}.layers.{i}.{name}.{kind}": joined(
            [theirs[f"{prefix}.{i}.{part}.{kind}"] for part in parts]
        )
        for i in range(layers)
        for name, parts in names.items()
        for kind in ("weight", "bias")
    }
