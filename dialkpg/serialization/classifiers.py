"""A classifier's folder: its adapter in fp16, and a config that names the base model."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from threading import Lock

import torch
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.files.writing import atomic_file, read_json, write_json
from dialkpg.networks.backends import has_fast_int8, quantized, suits_int8
from dialkpg.networks.classifier import Classifier, ClassifierConfig, Encoded
from dialkpg.networks.config import Shape
from dialkpg.networks.linear import Linear
from dialkpg.networks.precision import autocast, default_device
from dialkpg.networks.weights import read_safetensors, write_safetensors

FORMAT_VERSION = 1
CONFIG, ADAPTER = "classifier.json", "adapter.safetensors"
_HASHED_ROW = 64  # every so many: hashing all would slow loading


def _adapter(network: Classifier) -> dict[str, Tensor]:
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}


def _fingerprint(network: Classifier) -> str:
    digest = hashlib.sha256()
    for module in network.bert.modules():
        if isinstance(module, Linear):
            digest.update(module.weight[::_HASHED_ROW].cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def write_classifier(network: Classifier, folder: Path) -> None:
    """Other files in `folder`, such as its card, stay."""
    folder.mkdir(parents=True, exist_ok=True)
    state = {"format": FORMAT_VERSION, "base_fingerprint": _fingerprint(network)}
    with atomic_file(folder / CONFIG) as config, atomic_file(folder / ADAPTER) as adapter:
        write_json(config, state | asdict(network.config))
        write_safetensors(adapter, {k: v.detach().half() for k, v in _adapter(network).items()})


def _read_config(folder: Path) -> tuple[ClassifierConfig, str]:
    """With the base model's fingerprint."""
    if not ((folder / CONFIG).is_file() and (folder / ADAPTER).is_file()):
        raise InputError(f"{folder}: lacks {CONFIG} or {ADAPTER}; install or train the model again")
    state = read_json(folder / CONFIG)
    try:
        if (version := state.pop("format")) > FORMAT_VERSION:
            raise InputError(
                f"{folder}: format version {version} is newer than {FORMAT_VERSION}; "
                "upgrade dialkpg"
            )
        fingerprint = state.pop("base_fingerprint")
        return ClassifierConfig(**state | {"labels": tuple(state["labels"])}), fingerprint
    except AttributeError, KeyError, TypeError:
        raise InputError(f"{folder / CONFIG}: is not a classifier's config") from None


def read_classifier[Network: Classifier](kind: type[Network], folder: Path) -> Network:
    config, fingerprint = _read_config(folder)
    with torch.random.fork_rng(devices=[]):  # a new adapter draws numbers
        network = kind(config)
    if _fingerprint(network) != fingerprint:
        raise InputError(
            f"{folder}: was trained on other weights than {config.base} now has; "
            f"name the right ones under 'base' in {CONFIG}"
        )
    stored, wanted = read_safetensors(folder / ADAPTER), _adapter(network)
    if {k: v.shape for k, v in stored.items()} != {k: v.shape for k, v in wanted.items()}:
        raise InputError(f"{folder}: its weights are another model's; train it again")
    network.load_state_dict({k: v.float() for k, v in stored.items()}, strict=False, assign=True)
    return network.eval()


@torch.no_grad()
def _merge_adapter(network: Classifier) -> None:
    for module in network.modules():
        if isinstance(module, Linear):
            module.weight.data, module.down, module.up = module.merged(), None, None


def runs_in_int8(precision: str, device: torch.device, shape: Shape) -> bool:
    return precision == "auto" and device.type == "cpu" and suits_int8(shape) and has_fast_int8()


class LazyClassifier:
    """Loaded once, by the first thread that needs it, on the back end that suits."""

    def __init__(
        self,
        kind: type[Classifier],
        folder: Path,
        precision: str,
        device: str | torch.device | None,
    ) -> None:
        self._kind, self._folder, self._precision = kind, folder, precision
        self._device = torch.device(device or default_device())
        self._lock = Lock()
        self._network: Classifier | None = None

    def _load(self) -> Classifier:
        network = read_classifier(self._kind, self._folder)
        if runs_in_int8(self._precision, self._device, network.bert.shape):
            self._precision = "fp32"  # of the states between the int8 products
            return quantized(network)
        _merge_adapter(network)
        return network.to(self._device)

    @property
    def network(self) -> Classifier:
        with self._lock:
            if self._network is None:
                self._network = self._load()
            return self._network

    def __call__(self, inputs: Sequence[Encoded]) -> list[Tensor]:
        """Each input's probabilities `[rows, labels]`."""
        network = self.network
        with autocast(self._precision, self._device):
            return network.probabilities(inputs)
