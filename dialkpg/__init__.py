"""Turn conversations into knowledge points (MSAM) and summaries (TIDSum)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialkpg.errors import InputError
from dialkpg.hub import MINILM

if TYPE_CHECKING:
    from pathlib import Path

    from dialkpg.model import Model

__version__ = "0.1.0"
__all__ = ["EXTRACTIVE", "InputError", "__version__", "load"]

EXTRACTIVE = "extractive"


def load(
    name_or_path: str | Path = EXTRACTIVE,
    precision: str = "auto",
    device: str | None = None,
    encoder: str = MINILM,
) -> Model:
    """A checkpoint, an exported folder, or `extractive`. None of them needs fairseq.

    `precision` is `auto`, `fp32` or `bf16`. Without a `device`, CUDA is used where there is one.
    `encoder` is the sentence encoder that groups sessions and merges duplicates.
    """
    # Here, so that importing dialkpg does not import torch
    from dialkpg.inference import Generator
    from dialkpg.model import Model
    from dialkpg.networks.precision import PRECISIONS
    from dialkpg.sentence_encoder import SentenceEncoder

    if precision not in PRECISIONS:
        raise InputError(f"precision '{precision}' is not one of {', '.join(PRECISIONS)}")
    is_trained = name_or_path != EXTRACTIVE
    generator = Generator.load(name_or_path, precision, device) if is_trained else None
    return Model(generator, SentenceEncoder(encoder, precision, device))
