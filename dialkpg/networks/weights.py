"""Files of weights: reading them safely, writing them, and renaming their layers."""

import argparse
import pickle
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.files.hub import damaged, model_file, model_json
from dialkpg.networks.legacy_torch import read_legacy

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_UNREADABLE = (
    *(pickle.UnpicklingError, EOFError, OSError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


def read_torch_file(path: str | Path) -> dict[str, Any]:
    """A `torch.save` file. Only tensors and plain values load, so no code in it can run."""
    state = None
    with open(path, "rb") as file, suppress(*_UNREADABLE):
        if file.peek(2).startswith(b"PK"):
            with torch.serialization.safe_globals([argparse.Namespace]):
                state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        else:
            state = read_legacy(file)
    if not isinstance(state, dict):
        raise InputError(f"{path}: not a checkpoint, cut short, or holding code that may not run")
    return state


def read_safetensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise damaged(path, error) from None


def write_safetensors(path: Path, weights: Mapping[str, Tensor]) -> None:
    # Not `save_file`, which ignores the umask, and reports a full disk as no `OSError`
    path.write_bytes(save({k: v.contiguous() for k, v in weights.items()}, {"format": "pt"}))


def _read_weights(path: Path) -> dict[str, Tensor]:
    if path.suffix == ".safetensors":
        return read_safetensors(path)
    try:
        return read_torch_file(path)
    except InputError:
        raise damaged(path, "cut short, or holding code that may not run") from None


def read_hub_weights(model: str) -> dict[str, Tensor]:
    """A Hugging Face model's weights, whole or in shards. Older models have only `.bin` files."""
    path = model_file(model, *_WEIGHT_FILES, *(f"{name}.index.json" for name in _WEIGHT_FILES))
    if path.suffix != ".json":
        return _read_weights(path)
    shards = model_json(model, path.name, dict).get("weight_map")
    if not isinstance(shards, dict) or any(Path(str(s)).name != s for s in shards.values()):
        raise damaged(path, "no weight_map of file names")
    files = [model_file(model, shard) for shard in sorted(set(shards.values()))]
    return {name: weight for file in files for name, weight in _read_weights(file).items()}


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
