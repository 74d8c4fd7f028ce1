"""Latent topics as the centroids of document embeddings: TopClus's interface, with no training."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.topclus import Documents


@dataclass(frozen=True)
class CentroidsConfig:
    width: int
    topics: int
    concentration: float = 20.0


def embeddings(documents: Documents) -> Tensor:
    """`[B, D]`: each document's mean state, at unit length."""
    return F.normalize(documents.packing.mean(documents.states), dim=-1)


class Centroids(nn.Module):
    centre: Tensor  # [D]: the training documents' mean embedding
    topics: Tensor  # [K, D]

    def __init__(self, config: CentroidsConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("centre", torch.zeros(config.width))
        self.register_buffer("topics", torch.zeros(config.topics, config.width))

    def centred(self, embedded: Tensor) -> Tensor:
        """Without what all documents share, at unit length."""
        return F.normalize(embedded - self.centre, dim=-1)

    def document_latent(self, documents: Documents) -> Tensor:
        return self.centred(embeddings(documents))

    def log_distribution(self, latent: Tensor) -> Tensor:
        return (self.config.concentration * latent @ self.topics.T).log_softmax(-1)
