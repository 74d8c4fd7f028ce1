"""BARTScore (Yuan et al., 2021): how likely BART finds one text, given another."""

from collections.abc import Sequence

import torch
from torch import Tensor

from dialkpg.batching import batches
from dialkpg.files.hub import BART_LARGE_CNN
from dialkpg.networks.bart import Bart
from dialkpg.networks.config import SHAPES, BartConfig, Dropout
from dialkpg.networks.packing import pack, padded
from dialkpg.networks.precision import autocast, default_device, uses_bf16
from dialkpg.networks.pretrained import load_pretrained
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.tokenization.vocabulary import BOS, EOS

MODEL = BART_LARGE_CNN
_BATCH_TOKENS = 1024


class BartScorer:
    def __init__(self, precision: str, name: str = MODEL, size: str = "large") -> None:
        self._tokenizer, self._device = Tokenizer.pretrained(name), default_device()
        self._bart = Bart(BartConfig(self._tokenizer.vocabulary, SHAPES[size], Dropout()))
        load_pretrained(self._bart, name, self._tokenizer)
        self._bart.to(self._device).eval()
        self._precision = precision
        self.signature = f"{name}|{'bf16' if uses_bf16(precision, self._device) else 'fp32'}"

    def _tokens(self, text: str) -> list[int]:
        """Cut at BART's 1,024 positions, as its authors do."""
        return [
            BOS,
            *self._tokenizer.encode_as_is(text)[: self._bart.config.shape.positions - 2],
            EOS,
        ]

    def _means(self, sources: Sequence[list[int]], targets: Sequence[list[int]]) -> Tensor:
        bart = self._bart
        memory = bart.encode(padded(sources).to(self._device))
        previous, packing = pack(padded([[EOS, *t[:-1]] for t in targets]).to(self._device))
        logits = bart.logits(bart.decoder(bart.embedding(previous), packing, memory))
        scores = logits[:, : bart.config.vocabulary.pieces].float().log_softmax(-1)  # no markers
        return packing.mean(scores.gather(1, pack(padded(targets))[0][:, None].to(self._device)))

    @torch.no_grad()
    def __call__(self, given: Sequence[str], scored: Sequence[str]) -> list[float]:
        """The mean log-probability of each `scored` text's tokens, `<s>` and `</s>` included."""
        sources, targets = list(map(self._tokens, given)), list(map(self._tokens, scored))
        sizes = [len(s) + len(t) for s, t in zip(sources, targets, strict=True)]
        found: dict[int, float] = {}
        order = sorted(range(len(sizes)), key=sizes.__getitem__)
        with autocast(self._precision, self._device):
            for batch in batches(order, sizes, _BATCH_TOKENS):
                means = self._means([sources[i] for i in batch], [targets[i] for i in batch])
                found.update(zip(batch, means[:, 0].tolist(), strict=True))
        return [found[i] for i in range(len(sizes))]
