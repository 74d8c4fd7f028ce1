"""A fitted topic model: a frozen text encoder, and TopClus or centroids on its states."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import torch
from torch import Tensor

from dialkpg.files.hub import BERT_BASE, MINILM
from dialkpg.files.writing import read_json, write_json
from dialkpg.networks.backends import INT8, TORCH, Backend, quantized, suits_int8
from dialkpg.networks.bert import Bert
from dialkpg.networks.building import SkipInit
from dialkpg.networks.centroids import Centroids, CentroidsConfig
from dialkpg.networks.packing import Packing
from dialkpg.networks.precision import full_precision
from dialkpg.networks.topclus import Documents, TopClus, TopClusConfig
from dialkpg.networks.weights import read_safetensors, write_safetensors
from dialkpg.tokenization.sequences import spoken_text
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.topic_model.report import read_report

ENCODERS = {"bert": BERT_BASE, "light": MINILM}
METHODS = ("topclus", "kmeans")
_LOADING = Lock()
CHUNK = 256  # documents encoded at a time


@dataclass(frozen=True)
class Encoded:
    """A document's tokens `[T]` and their states `[T, D]`, in half precision to save memory."""

    tokens: Tensor
    states: Tensor


@dataclass(frozen=True)
class LatentTopics:
    latent: Tensor  # [B, latent]: the latent topic embedding
    distribution: Tensor  # [B, K]

    @classmethod
    def joined(cls, parts: Sequence[LatentTopics]) -> LatentTopics:
        latent = torch.cat([part.latent for part in parts])
        return cls(latent, torch.cat([part.distribution for part in parts]))

    def __getitem__(self, rows: Tensor) -> LatentTopics:
        return LatentTopics(self.latent[rows], self.distribution[rows])


def chunks(items: Sequence[Any], size: int = CHUNK) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def encode(bert: Bert, texts: Sequence[str]) -> list[Encoded]:
    """Each text whole. Of a long text's windows, only the first keeps its [CLS]."""
    windows = list(map(bert.windows, texts))
    states = iter(bert([window for text in windows for window in text]))
    encoded = []
    for text in windows:
        parts = [(torch.tensor(w), next(states), int(n > 0)) for n, w in enumerate(text)]
        tokens = torch.cat([tokens[skip:] for tokens, _, skip in parts])
        rows = torch.cat([rows[skip:] for _, rows, skip in parts])
        encoded.append(Encoded(tokens, rows.half()))
    return encoded


@full_precision()
def documents(batch: Sequence[Encoded]) -> Documents:
    states = torch.cat([document.states for document in batch]).float()
    return Documents(states, Packing(torch.tensor([len(document.tokens) for document in batch])))


class TopicModel:
    """The encoder is stored by name, and loaded when the first text needs it."""

    def __init__(
        self, encoder: str, network: TopClus | Centroids, bert: Bert | None = None
    ) -> None:
        self.encoder = encoder
        self.network = network.eval()
        if isinstance(network, TopClus):
            del network.decoder  # half of the weights, which only the fit needs
        self.words: list[list[str]] = []  # each topic's top words
        self._encoders = {TORCH: bert} if bert else {}  # by back end

    @cached_property
    def fingerprint(self) -> str:
        """Tells this fit from any other."""
        return hashlib.sha256(self.network.topics.detach().numpy().tobytes()).hexdigest()[:16]

    @torch.no_grad()
    @full_precision()
    def label_encoded(self, encoded: Sequence[Encoded]) -> LatentTopics:
        latent = torch.cat(
            [self.network.document_latent(documents(c)) for c in chunks(encoded, 16)]
        )
        return LatentTopics(latent, self.network.log_distribution(latent).exp())

    def _encoder(self, backend: Backend) -> Bert:
        with _LOADING:
            if backend not in self._encoders:
                bert = Bert(self.encoder)
                is_int8 = backend is INT8 and suits_int8(bert.shape)
                self._encoders[backend] = quantized(bert) if is_int8 else bert
            return self._encoders[backend]

    def label(
        self, texts: Sequence[str], device: torch.device, backend: Backend = TORCH
    ) -> LatentTopics:
        """On the CPU, whatever `device` encodes. `backend` is that of the summarizer."""
        return self.label_encoded(encode(self._encoder(backend).to(device), texts))

    def label_sources(
        self, source: Tensor, tokenizer: Tokenizer, backend: Backend = TORCH
    ) -> LatentTopics:
        """The labels of padded dialogues `[B, S]`, on their device."""
        texts = [spoken_text(row, tokenizer) for row in source.tolist()]
        labels = self.label(texts, source.device, backend)
        return LatentTopics(labels.latent.to(source.device), labels.distribution.to(source.device))

    def _config(self) -> dict[str, Any]:
        method = "topclus" if isinstance(self.network, TopClus) else "kmeans"
        return {"encoder": self.encoder, method: asdict(self.network.config)}

    def state(self) -> dict[str, Any]:
        """Tensors and plain values, for a checkpoint."""
        return {**self._config(), "words": self.words, "weights": dict(self.network.state_dict())}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> TopicModel:
        with SkipInit():
            network = (
                Centroids(CentroidsConfig(**state["kmeans"]))
                if "kmeans" in state
                else TopClus(TopClusConfig(**state["topclus"]))
            )
        model = cls(state["encoder"], network)
        # Copies: a checkpoint is memory-mapped, and a training run may write over it.
        names = model.network.state_dict()
        weights = {name: state["weights"][name].to(torch.float32, copy=True) for name in names}
        model.network.load_state_dict(weights, assign=True)
        model.words = state["words"]
        return model

    def save(self, folder: Path) -> None:
        folder.mkdir()
        write_json(folder / "config.json", self._config())
        write_safetensors(folder / "model.safetensors", self.state()["weights"])

    @classmethod
    def load(cls, folder: Path) -> TopicModel:
        weights = read_safetensors(folder / "model.safetensors")
        parts = {"weights": weights, "words": [topic.words for topic in read_report(folder)]}
        return cls.from_state(read_json(folder / "config.json") | parts)
