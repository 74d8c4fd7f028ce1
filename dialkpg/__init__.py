"""Turn conversations into knowledge points (MSAM) and summaries (TIDSum)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialkpg.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path

    from dialkpg.inference import Model

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "load"]


def load(name_or_path: str | Path, precision: str = "auto", device: str | None = None) -> Model:
    """A trained model, from a `fairseq-train` checkpoint. fairseq itself is not needed.

    `precision` is `auto`, `fp32` or `bf16`. Without a `device`, CUDA is used where there is one.
    """
    from dialkpg.inference import Model  # here, so that importing dialkpg does not import torch

    return Model.load(name_or_path, precision, device)
