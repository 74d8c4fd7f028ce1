"""The binarized folder's format: its manifest, and its columns in fairseq's memory-mapped files."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDataset, MMapIndexedDatasetBuilder
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.files.writing import read_json, write_json
from dialkpg.serialization.checkpoints import FORMAT_VERSION, check_version
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.topic_model import report
from dialkpg.topic_model.model import TopicModel

MANIFEST, TOKENIZER, DICTIONARY = "manifest.json", "tokenizer.json", "dict.txt"
OWN_NAMES = (
    rf"{MANIFEST}|{TOKENIZER}|{DICTIONARY}|{report.FOLDER}|(train|valid|test)\.\w+\.(bin|idx)"
)
# fairseq reads every file back as integers, so these hold the bits of float32 values.
TOPIC_COLUMNS = ("topic_latent", "topic_distribution")


@dataclass(frozen=True)
class Split:
    examples: int
    columns: list[str]  # source, then target and side-files where there are any
    fingerprint: str  # of the columns' contents


@dataclass(frozen=True)
class Manifest:
    task: str
    splits: dict[str, Split]
    labels: dict[str, Any] = field(default_factory=dict)  # the settings of the side-files
    format: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, asdict(self))


def write_column(
    folder: Path, split: str, name: str, items: Iterable[Sequence[int] | Tensor]
) -> None:
    """Write `SPLIT.NAME.bin` and its index."""
    prefix = folder / f"{split}.{name}"
    builder = MMapIndexedDatasetBuilder(f"{prefix}.bin", np.int32)
    for item in map(torch.as_tensor, items):
        builder.add_item(item.contiguous().view(torch.int32) if name in TOPIC_COLUMNS else item)
    builder.finalize(f"{prefix}.idx")


def fingerprint(folder: Path, split: str, columns: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in columns:
        digest.update((folder / f"{split}.{name}.bin").read_bytes())
    return digest.hexdigest()[:16]


class Column:
    """One tensor for each example of a split."""

    def __init__(self, folder: Path, split: str, name: str, examples: int) -> None:
        prefix = folder / f"{split}.{name}"
        self._is_float = name in TOPIC_COLUMNS
        size = Path(f"{prefix}.bin").stat().st_size
        try:
            self._items = MMapIndexedDataset(str(prefix))
            self.sizes = np.array(self._items.sizes, dtype=np.int64)
            intact = len(self.sizes) == examples and 4 * self.sizes.sum() == size
        except AssertionError, ValueError:
            intact = False
        if not intact:
            raise InputError(f"{prefix}.bin: damaged, or from another corpus; preprocess again")

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> Tensor:
        item: Tensor = self._items[index]
        return item.int().view(torch.float32) if self._is_float else item


class Folder:
    """A binarized folder, opened for one task."""

    def __init__(self, path: str | Path, task: str) -> None:
        self.path = Path(path)
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{path}: not a binarized folder; dialkpg-preprocess writes one")
        fields = read_json(self.path / MANIFEST)
        check_version(fields["format"], path)
        splits = {name: Split(**split) for name, split in fields["splits"].items()}
        self.manifest = Manifest(**fields | {"splits": splits})
        if self.manifest.task != task:
            raise InputError(
                f"{path}: was preprocessed for --task {self.manifest.task}, not {task}"
            )
        self.tokenizer = Tokenizer.read(self.path / TOKENIZER)

    @cached_property
    def topic_model(self) -> TopicModel | None:
        path = self.path / report.FOLDER
        return TopicModel.load(path) if path.is_dir() else None

    def split(self, name: str) -> Split:
        if name not in self.manifest.splits:
            has = ", ".join(self.manifest.splits)
            raise InputError(f"{self.path}: has no split '{name}', only {has}")
        return self.manifest.splits[name]

    def columns(self, name: str) -> dict[str, Column]:
        split = self.split(name)
        columns = {each: Column(self.path, name, each, split.examples) for each in split.columns}
        if fingerprint(self.path, name, split.columns) != split.fingerprint:
            raise InputError(
                f"{self.path}: a file of the {name} split is damaged, or from another corpus; "
                "preprocess again"
            )
        return columns
