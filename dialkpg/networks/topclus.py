"""TopClus (Meng et al., 2022): topics as directions in a spherical latent space."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.packing import Packing

POOLINGS = ("attention", "cls")
_HIDDEN_WIDTHS = (500, 500, 1000)
_CONCENTRATION = 10.0
_CLUSTERING_WEIGHT = 0.1
_SINKHORN_STEPS = 3


@dataclass(frozen=True)
class TopClusConfig:
    width: int
    latent_width: int
    topics: int
    pooling: str = "attention"
    balance: bool = True


@dataclass(frozen=True)
class Documents:
    """Packed token states `[N, D]`. Each document begins with its [CLS] state."""

    states: Tensor
    packing: Packing

    def body(self) -> Documents:
        """The same documents without [CLS]."""
        return Documents(self.states[self.packing.positions > 0], Packing(self.packing.lengths - 1))


def _mlp(*widths: int) -> nn.Sequential:
    layers = [layer for a, b in pairwise(widths) for layer in (nn.Linear(a, b), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def sharpened(log_p: Tensor) -> Tensor:
    """The clustering target q, proportional to p^2 over p's column sum."""
    return (2 * log_p - log_p.logsumexp(0)).softmax(1).detach()


def balanced(log_p: Tensor) -> Tensor:
    """p, rescaled so that every topic has an equal share of the rows (Sinkhorn's method)."""
    log_q = log_p.detach()
    for _ in range(_SINKHORN_STEPS):
        log_q = log_q.log_softmax(0).log_softmax(1)
    return log_q.exp()


class TopClus(nn.Module):
    def __init__(self, config: TopClusConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = _mlp(config.width, *_HIDDEN_WIDTHS, config.latent_width)
        self.decoder = _mlp(config.latent_width, *reversed(_HIDDEN_WIDTHS), config.width)
        self.topics = nn.Parameter(torch.randn(config.topics, config.latent_width))
        if config.pooling == "attention":
            self.attention = nn.Sequential(
                nn.Linear(config.width, config.width),
                nn.Tanh(),
                nn.Linear(config.width, 1, bias=False),
            )

    def latent(self, states: Tensor) -> Tensor:
        """z, of unit length."""
        return F.normalize(self.encoder(states), dim=-1)

    def log_distribution(self, latent: Tensor) -> Tensor:
        """log p(k | z) = log softmax(10 z . t_k)."""
        return (_CONCENTRATION * latent @ F.normalize(self.topics, dim=-1).T).log_softmax(-1)

    def document_latent(self, documents: Documents) -> Tensor:
        """`[B, latent]`: the latent of the [CLS] state, or of the attention-pooled states."""
        if self.config.pooling == "cls":
            return self.latent(documents.states[documents.packing.positions == 0])
        body = documents.body()
        scores = body.packing.pad(self.attention(body.states)[:, 0])
        weights = body.packing.unpad(scores.masked_fill(~body.packing.mask, -torch.inf).softmax(1))
        return self.latent(body.packing.sum(weights[:, None] * body.states))

    def reconstruction_loss(self, words: Tensor, latent: Tensor) -> Tensor:
        """MSE(g(z), h) over topic words; zero where there are none."""
        return (self.decoder(latent) - words).square().sum() / max(words.numel(), 1)

    def document_loss(self, documents: Documents, latent: Tensor) -> Tensor:
        """MSE between a document's mean state and its mix of decoded topics."""
        body = documents.body()
        decoded_topics = self.decoder(F.normalize(self.topics, dim=-1))
        mixed = self.log_distribution(latent).exp() @ decoded_topics
        return F.mse_loss(mixed, body.packing.mean(body.states))

    def clustering_loss(self, latent: Tensor, target: Callable[[Tensor], Tensor]) -> Tensor:
        """The mean KL(q || p) of the rows of `latent`; zero where there are none."""
        log_p = self.log_distribution(latent)
        return F.kl_div(log_p, target(log_p), reduction="sum") / max(len(latent), 1)

    def loss(self, documents: Documents, document_latent: Tensor, words: Tensor) -> Tensor:
        """The joint loss. `words` `[W, D]` are the states of the documents' topic words.

        TopClus clusters words alone. Chats resemble each other so much that one topic then takes
        most of them and another none, so `balance` pulls the documents toward even shares.
        """
        latent = self.latent(words)
        clustering = self.clustering_loss(latent, sharpened)
        if self.config.balance:
            clustering = clustering + self.clustering_loss(document_latent, balanced)
        return (
            self.reconstruction_loss(words, latent)
            + self.document_loss(documents, document_latent)
            + _CLUSTERING_WEIGHT * clustering
        )
