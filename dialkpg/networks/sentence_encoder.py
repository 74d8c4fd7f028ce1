"""Sentence embeddings, for telling how alike two texts are."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from dialkpg.files.hub import MINILM
from dialkpg.networks.bert import Bert
from dialkpg.networks.calibration import centered, find_center
from dialkpg.networks.pooling import POOLERS, Pooling, read_pooling
from dialkpg.networks.precision import autocast, default_device

_CHUNK = 512  # texts whose token states are in memory at a time


class SentenceEncoder:
    """A BERT's token states, pooled as its own files say, with cosines on MiniLM's scale."""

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

    @cached_property
    def _pooling(self) -> Pooling:
        return read_pooling(self.name)

    @cached_property
    def _center(self) -> Tensor | None:
        return None if self.name == MINILM else find_center(self.name, self.uncalibrated)

    def _windows(self, text: str) -> list[list[int]]:
        """No longer than the texts that the model was trained on."""
        windows = self._bert.windows(text.lower() if self._pooling.lower_case else text)
        if (limit := self._pooling.max_tokens) is None or len(windows[0]) <= limit:
            return windows
        body = (token for window in windows for token in window[1:-1])
        parts = batched(body, limit - 2, strict=False)
        return [[windows[0][0], *part, windows[0][-1]] for part in parts]

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """`[B, D]` on the CPU, of unit length. A long text is read whole, in windows."""
        return centered(self.uncalibrated(texts), self._center)

    def uncalibrated(self, texts: Sequence[str]) -> Tensor:
        """The model's own embeddings."""
        embeddings = torch.empty(len(texts), self._bert.shape.width)
        pool = POOLERS[self._pooling.mode]
        with tqdm(total=len(texts), unit=" texts", disable=None, delay=2, leave=False) as progress:
            for start in range(0, len(texts), _CHUNK):
                windows = list(map(self._windows, texts[start : start + _CHUNK]))
                with autocast(self._precision, self._device):
                    states = iter(self._bert([window for text in windows for window in text]))
                for row, text in enumerate(windows, start):
                    embeddings[row] = sum(pool(next(states).float()) for _ in text)
                progress.update(len(windows))
        return F.normalize(embeddings, dim=-1)
