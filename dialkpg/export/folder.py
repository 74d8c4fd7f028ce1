"""Our own exported folder: a whole model, or an adapter that names its base model."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from dialkpg.checkpoints import Description, check_version, network_with, read_checkpoint
from dialkpg.errors import InputError
from dialkpg.files import new_folder, read_json, write_json
from dialkpg.networks.adapters import frozen_names, merged_weights, unadapted
from dialkpg.networks.bart import Bart
from dialkpg.networks.layers import Shape
from dialkpg.networks.linear import keep_only_int8
from dialkpg.networks.pretrained import pretrained_weights
from dialkpg.networks.weights import read_safetensors, write_safetensors
from dialkpg.shipped import BY_COMMAND, located
from dialkpg.vocabulary import MARKERS

CONFIG, TOKENIZER = "dialkpg.json", "tokenizer.json"
NETWORK, TOPICS = "network.safetensors", "topics.safetensors"
_HASHED_ROW = 16  # every so many: training changes all rows, and hashing all would slow loading


def is_export(name: str | Path) -> bool:
    return (located(name) / CONFIG).is_file()


def _fingerprint(frozen: Mapping[str, Tensor]) -> str:
    """Without a table's last rows: the markers' are computed, so their last bits may vary."""
    digest = hashlib.sha256()
    for name in sorted(frozen):
        digest.update(frozen[name][: -len(MARKERS) : _HASHED_ROW].float().numpy().tobytes())
    return digest.hexdigest()[:16]


def _base_weights(description: Description) -> dict[str, Tensor]:
    """What an adapter leaves out, from the model that its training began with."""
    base, config = description.pretrained, description.config
    if is_export(base):
        weights = load_model(located(base))[1].state_dict()
    else:
        weights = pretrained_weights(base, config.shape, description.tokenizer)
    names = frozen_names(network_with(config, None))
    return {name: weights[name] for name in names if name in weights}


def read_description(folder: Path) -> Description:
    if not is_export(folder):
        raise InputError(f"{folder}: has no {CONFIG}; name a checkpoint or an exported folder")
    state = read_json(folder / CONFIG)
    check_version(state["format"], folder)
    state["tokenizer"] = (folder / TOKENIZER).read_text(encoding="utf-8")
    if state["topic_model"]:
        state["topic_model"]["weights"] = read_safetensors(folder / TOPICS)
    return Description.from_state(state, folder)


def _read_network(path: str | Path) -> tuple[Description, Bart]:
    path = Path(path)
    if path.is_dir():
        description, weights = read_description(path), read_safetensors(path / NETWORK)
    else:
        description, weights = read_checkpoint(path)
    if path.is_dir() and (expected := read_json(path / CONFIG)["base_fingerprint"]):
        weights |= (frozen := _base_weights(description))
        if _fingerprint(frozen) != expected:
            raise InputError(
                f"{path}: was trained on other weights than {description.pretrained} now has; "
                f"name the right ones under 'pretrained' in {CONFIG}"
            )
    try:
        return description, network_with(description.config, weights)
    except RuntimeError:
        raise InputError(f"{path}: its weights are another model's; export it again") from None


def _merged(description: Description, network: Bart) -> tuple[Description, Bart]:
    config = unadapted(description.config)
    return replace(description, config=config), network_with(config, merged_weights(network))


def load_model(path: str | Path) -> tuple[Description, Bart]:
    """A checkpoint or an exported folder, with any adapter merged. The weights may be mapped."""
    return _merged(*_read_network(path))


def load_for_search(path: Path, in_int8: Callable[[Shape], bool]) -> tuple[Description, Bart]:
    """As `load_model`, on copies: the file may be written over. One `in_int8` runs only so."""
    description, network = _read_network(path)
    if in_int8(description.config.shape):
        keep_only_int8(network)
    else:
        description, network = _merged(description, network)
    for parameter in network.parameters():
        if not parameter.untyped_storage().resizable():  # as a mapped file's is not
            parameter.data = parameter.data.clone()
    network.embedding.merge()
    return description, network


def _adapter(path: Path) -> tuple[Description, dict[str, Tensor], str]:
    description, network = _read_network(path)
    base = description.pretrained
    if not description.config.lora_rank or base.lower() == "none":
        raise InputError(f"{path}: is no adapter; train a pretrained model with --lora-rank")
    weights = dict(network.state_dict())
    fingerprint = _fingerprint({name: weights.pop(name) for name in frozen_names(network)})
    if _fingerprint(_base_weights(description)) != fingerprint:
        raise InputError(f"{path}: did not begin with the weights of {base}; export it whole")
    is_path = base not in BY_COMMAND.values() and Path(base).exists()
    found_anywhere = str(Path(base).resolve()) if is_path else base
    return replace(description, pretrained=found_anywhere), weights, fingerprint


def _halved(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {k: v.to(torch.float16) if v.is_floating_point() else v for k, v in weights.items()}


def write_export(
    description: Description,
    weights: Mapping[str, Tensor],
    out: Path,
    base_fingerprint: str | None = None,
    half: bool = False,
) -> None:
    state: dict[str, Any] = description.state() | {"base_fingerprint": base_fingerprint}
    files = {NETWORK: weights}
    if state["topic_model"]:
        files[TOPICS] = state["topic_model"].pop("weights")
    with new_folder(out, CONFIG, "|".join([CONFIG, TOKENIZER, NETWORK, TOPICS])) as folder:
        for name, tensors in files.items():
            write_safetensors(folder / name, _halved(tensors) if half else tensors)
        (folder / TOKENIZER).write_text(state.pop("tokenizer"), encoding="utf-8")
        write_json(folder / CONFIG, state)


def export(path: Path, out: Path, adapter: bool, half: bool) -> None:
    fingerprint = None
    if adapter:
        description, weights, fingerprint = _adapter(path)
    else:
        description, network = load_model(path)
        weights = dict(network.state_dict())
    if out.resolve() == located(description.pretrained).resolve():
        raise InputError(f"{out}: is the model that training began with; choose a new folder")
    write_export(description, weights, out, fingerprint, half)
