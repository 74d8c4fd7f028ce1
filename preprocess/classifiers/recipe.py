"""A recipe's command line, and its conversations."""

import argparse
import logging
import os
import zlib
from pathlib import Path

from dialkpg.cli.allocator import keep_freed_memory
from dialkpg.files.shipped import shipped_folder
from preprocess.service import store
from preprocess.service.answers import WRITTEN
from preprocess.service.corpora import corpus_of
from preprocess.service.labels import Labelled

_HELD_OUT = 5  # one written conversation in so many


def parser(name: str, description: str | None, epochs: int) -> argparse.ArgumentParser:
    keep_freed_memory()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    parser = argparse.ArgumentParser(f"python -m preprocess.{name}", description=description)
    corpora = Path(os.environ.get("DIALKPG_DATA", "data"), "service")
    add = parser.add_argument
    add("--data", type=Path, default=corpora, help="the corpora's folder")
    add("--labels", type=Path, default=store.LABELS, help="the labels' folder")
    add("--out", type=Path, default=shipped_folder(name), help="the model's folder")
    add("--epochs", type=int, default=epochs, help="0 scores the model in --out, without training")
    add("--precision", default="auto", help="in scoring")
    return parser


def is_written(item: Labelled) -> bool:
    return corpus_of(item.session) == WRITTEN


def conversations(data: Path, labels: Path) -> tuple[list[Labelled], list[Labelled]]:
    """Those to train on and to validate on. Real chats have few ids, credentials or corrections,
    so some written ones join the validation split."""
    train: list[Labelled] = []
    valid: list[Labelled] = []
    for item in store.load(data, ("train", "valid"), labels):
        is_held_out = is_written(item) and zlib.crc32(item.session.id.encode()) % _HELD_OUT == 0
        (valid if is_held_out or item.split == "valid" else train).append(item)
    if not (train and valid):
        raise SystemExit(f"{labels}: has no labels to train or to validate on")
    return train, valid
