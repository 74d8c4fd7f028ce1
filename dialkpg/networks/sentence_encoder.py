"""Sentence embeddings, for telling how alike two texts are."""

from collections.abc import Sequence
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from dialkpg.files.hub import MINILM
from dialkpg.networks.bert import Bert
from dialkpg.networks.precision import autocast, default_device

_CHUNK = 512  # texts whose token states are in memory at a time


class SentenceEncoder:
    """The mean of a BERT's token states, which is how Sentence-Transformers pools MiniLM's."""

    def __init__(
        self, name: str = MINILM, precision: str = "auto", device: str | None = None
    ) -> None:
        self.name = name
        self._device = torch.device(device or default_device())
        self._precision = precision

    @cached_property
    def _bert(self) -> Bert:
        """Loaded when the first text needs it."""
        return Bert(self.name).to(self._device)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """`[B, D]` on the CPU, of unit length. A long text is read whole, in windows."""
        embeddings = torch.empty(len(texts), self._bert.shape.width)
        with tqdm(total=len(texts), unit=" texts", disable=None, delay=2, leave=False) as progress:
            for start in range(0, len(texts), _CHUNK):
                windows = list(map(self._bert.windows, texts[start : start + _CHUNK]))
                with autocast(self._precision, self._device):
                    states = iter(self._bert([window for text in windows for window in text]))
                for row, text in enumerate(windows, start):
                    embeddings[row] = sum(next(states).float().sum(0) for _ in text)
                progress.update(len(windows))
        return F.normalize(embeddings, dim=-1)
