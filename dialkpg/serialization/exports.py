"""Our own exported folder: a whole model, or an adapter that names its base model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from dialkpg.errors import InputError
from dialkpg.files.hub import damaged
from dialkpg.files.shipped import EARLIER_MODELS, SHIPPED, model_path
from dialkpg.files.writing import atomic_folder, read_json, write_json
from dialkpg.networks.backends import quantized, searches_in_int8
from dialkpg.networks.bart import Bart
from dialkpg.networks.building import network_from_weights
from dialkpg.networks.config import without_lora
from dialkpg.networks.linear import frozen_names, merged_weights
from dialkpg.networks.pretrained import pretrained_weights
from dialkpg.networks.weights import read_safetensors, write_safetensors
from dialkpg.serialization.averaging import averaged, check_alike
from dialkpg.serialization.checkpoints import Metadata, check_version, read_checkpoint
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.tokenization.vocabulary import MARKERS

CONFIG, TOKENIZER = "dialkpg.json", "tokenizer.json"
NETWORK, TOPICS = "network.safetensors", "topics.safetensors"
_HASHED_ROW = 16  # every so many: training changes all rows, and hashing all would slow loading


def is_export(name: str | Path) -> bool:
    return (model_path(name) / CONFIG).is_file()


def _fingerprint(frozen: Mapping[str, Tensor]) -> str:
    """Without a table's last rows: the markers' are computed, so their last bits may vary."""
    digest = hashlib.sha256()
    for name in sorted(frozen):
        digest.update(frozen[name][: -len(MARKERS) : _HASHED_ROW].float().numpy().tobytes())
    return digest.hexdigest()[:16]


def _base_weights(metadata: Metadata, base: str) -> dict[str, Tensor]:
    """What an adapter leaves out."""
    if is_export(base):
        weights = load_model(model_path(base))[1].state_dict()
    else:
        weights = pretrained_weights(base, metadata.config.shape, metadata.tokenizer)
    names = frozen_names(network_from_weights(metadata.config, None))
    return {name: weights[name] for name in names if name in weights}


def _find_base(metadata: Metadata, fingerprint: str) -> tuple[Metadata, dict[str, Tensor]] | None:
    """The model that training began with, under its present name, if it has these weights."""
    for base in (metadata.pretrained, *EARLIER_MODELS.get(metadata.pretrained, ())):
        if _fingerprint(weights := _base_weights(metadata, base)) == fingerprint:
            return replace(metadata, pretrained=base), weights
    return None


def read_metadata(folder: Path) -> Metadata:
    if not is_export(folder):
        raise InputError(f"{folder}: has no {CONFIG}; name a checkpoint or an exported folder")
    state = read_json(folder / CONFIG)
    try:
        check_version(state["format"], folder)
        if state["topic_model"]:
            state["topic_model"]["weights"] = read_safetensors(folder / TOPICS)
        return Metadata.from_state(state, folder, Tokenizer.read(folder / TOKENIZER))
    except (KeyError, TypeError) as error:
        raise damaged(folder / CONFIG, f"a field is missing or wrong: {error}") from None


def _read_network(path: str | Path) -> tuple[Metadata, Bart]:
    path = Path(path)
    if path.is_dir():
        metadata, weights = read_metadata(path), read_safetensors(path / NETWORK)
    else:
        metadata, weights = read_checkpoint(path)
    if path.is_dir() and (expected := read_json(path / CONFIG)["base_fingerprint"]):
        if not (found := _find_base(metadata, expected)):
            raise InputError(
                f"{path}: was trained on other weights than {metadata.pretrained} now has; "
                f"name the right ones under 'pretrained' in {CONFIG}"
            )
        metadata, weights = found[0], weights | found[1]
    try:
        return metadata, network_from_weights(metadata.config, weights)
    except RuntimeError:
        raise InputError(f"{path}: its weights are another model's; export it again") from None


def _merged(metadata: Metadata, network: Bart) -> tuple[Metadata, Bart]:
    config = without_lora(metadata.config)
    return replace(metadata, config=config), network_from_weights(config, merged_weights(network))


def load_model(path: str | Path) -> tuple[Metadata, Bart]:
    """A checkpoint or an exported folder, with any adapter merged. The weights may be mapped."""
    return _merged(*_read_network(path))


def _copy_mapped_weights(network: nn.Module) -> None:
    """A memory-mapped file may be written over while the model is in use."""
    for parameter in network.parameters():
        if not parameter.untyped_storage().resizable():  # as a mapped file's is not
            parameter.data = parameter.data.clone()


def load_for_search(path: Path, precision: str, device: torch.device) -> tuple[Metadata, Bart]:
    """As `load_model`, on the back end that suits. A quantized model can run only in int8."""
    metadata, network = _read_network(path)
    if searches_in_int8(precision, device, metadata.config.shape):
        _copy_mapped_weights(network.embedding)
        network.embedding.merge()
        network = quantized(network)
    else:
        metadata, network = _merged(metadata, network)
    _copy_mapped_weights(network)
    return metadata, network.to(device)


def _adapter(path: Path) -> tuple[Metadata, dict[str, Tensor], str]:
    metadata, network = _read_network(path)
    base = metadata.pretrained
    if not metadata.config.lora_rank or base.lower() == "none":
        raise InputError(f"{path}: is no adapter; train a pretrained model with --lora-rank")
    weights = dict(network.state_dict())
    fingerprint = _fingerprint({name: weights.pop(name) for name in frozen_names(network)})
    if not (found := _find_base(metadata, fingerprint)):
        raise InputError(f"{path}: did not begin with the weights of {base}; export it whole")
    base = found[0].pretrained
    is_path = base not in SHIPPED and Path(base).exists()
    found_anywhere = str(Path(base).resolve()) if is_path else base
    return replace(metadata, pretrained=found_anywhere), weights, fingerprint


def _halved(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {k: v.to(torch.float16) if v.is_floating_point() else v for k, v in weights.items()}


def write_export(
    metadata: Metadata,
    weights: Mapping[str, Tensor],
    out: Path,
    base_fingerprint: str | None = None,
    half: bool = False,
) -> None:
    state: dict[str, Any] = metadata.state() | {"base_fingerprint": base_fingerprint}
    files = {NETWORK: weights}
    if state["topic_model"]:
        files[TOPICS] = state["topic_model"].pop("weights")
    with atomic_folder(out, CONFIG, "|".join([CONFIG, TOKENIZER, NETWORK, TOPICS])) as folder:
        for name, tensors in files.items():
            write_safetensors(folder / name, _halved(tensors) if half else tensors)
        (folder / TOKENIZER).write_text(state.pop("tokenizer"), encoding="utf-8")
        write_json(folder / CONFIG, state)


def _whole(path: Path) -> tuple[Metadata, dict[str, Tensor], None]:
    metadata, network = load_model(path)
    return metadata, dict(network.state_dict()), None


def export(paths: Sequence[Path], out: Path, adapter: bool, half: bool) -> None:
    """One model, or the mean of several."""
    models = [_adapter(path) if adapter else _whole(path) for path in paths]
    check_alike([metadata for metadata, _, _ in models], paths)
    metadata, weights = averaged(models[0][0], [weights for _, weights, _ in models])
    if out.resolve() == model_path(metadata.pretrained).resolve():
        raise InputError(f"{out}: is the model that training began with; choose a new folder")
    write_export(metadata, weights, out, models[0][2], half)
