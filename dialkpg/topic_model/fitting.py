"""Fitting TopClus on stored states: reconstruction, a k-means start, then the joint loss."""

from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
lazy from sklearn.cluster import KMeans

from dialkpg.errors import InputError
from dialkpg.networks.precision import full_precision
from dialkpg.networks.tidsum import Tidsum
from dialkpg.networks.topclus import TopClus, TopClusConfig
from dialkpg.networks.topic_words import TopicWords
from dialkpg.topic_model.model import Encoded, documents

_LEARNING_RATE = 5e-4
_WORD_BATCH = 256
_DOCUMENT_BATCH = 32
_PRETRAIN_EPOCHS = 4
_JOINT_EPOCHS = 3
_SINGLE_STAGE_WORDS = 10_000


def _shuffled_batches(count: int, size: int, epochs: int) -> Iterator[Tensor]:
    for _ in range(epochs):
        yield from torch.randperm(count).split(size)


def _step(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def _optimizer(topclus: TopClus) -> torch.optim.Optimizer:
    return torch.optim.Adam(topclus.parameters(), _LEARNING_RATE, fused=True)


def pretrain(topclus: TopClus, states: Tensor) -> None:
    """Teach the autoencoder to reconstruct topic words' `states` `[W, D]`."""
    optimizer = _optimizer(topclus)
    for batch in _shuffled_batches(len(states), _WORD_BATCH, _PRETRAIN_EPOCHS):
        words = states[batch].float()
        _step(optimizer, topclus.reconstruction_loss(words, topclus.latent(words)))
    optimizer.zero_grad()


@torch.no_grad()
def word_latents(topclus: TopClus, states: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct `tokens`, each one's mean latent at unit length, and its count."""
    distinct, inverse, counts = tokens.unique(return_inverse=True, return_counts=True)
    sums = torch.zeros(len(distinct), topclus.config.latent_width)
    for rows, owners in zip(states.split(4096), inverse.split(4096), strict=True):
        sums.index_add_(0, owners, topclus.latent(rows.float()))
    return distinct, F.normalize(sums, dim=-1), counts


@torch.no_grad()
def start_topics(topclus: TopClus, latents: Tensor, counts: Tensor) -> None:
    """Set the topics by k-means over words' `latents`, weighted by their `counts`."""
    wanted = topclus.config.topics
    if len(latents) < wanted:
        raise InputError(
            f"{wanted} topics need as many different topic words; found {len(latents)}"
        )
    k_means = KMeans(wanted, n_init=4, random_state=int(torch.randint(2**31, ())))
    centres = k_means.fit(latents.numpy(), sample_weight=counts.numpy()).cluster_centers_
    topclus.topics.copy_(F.normalize(torch.from_numpy(centres), dim=-1))


def _start(topclus: TopClus, states: Tensor, tokens: Tensor) -> None:
    pretrain(topclus, states)
    start_topics(topclus, *word_latents(topclus, states, tokens)[1:])


def topic_word_states(sample: Sequence[Encoded], words: TopicWords) -> tuple[Tensor, Tensor]:
    """The states `[W, D]` and tokens `[W]` of every topic word in `sample`."""
    masks = [(document, words.mask(document.tokens)) for document in sample]
    states = torch.cat([document.states[mask] for document, mask in masks])
    return states, torch.cat([document.tokens[mask] for document, mask in masks])


@full_precision()
def fit(config: TopClusConfig, sample: Sequence[Encoded], words: TopicWords) -> TopClus:
    """Seed torch's generator first for a repeatable fit."""
    topclus = TopClus(config)
    _start(topclus, *topic_word_states(sample, words))

    optimizer = _optimizer(topclus)
    for indices in _shuffled_batches(len(sample), _DOCUMENT_BATCH, _JOINT_EPOCHS):
        members = [sample[i] for i in indices.tolist()]
        batch = documents(members)
        spoken = topic_word_states(members, words)[0].float()
        _step(optimizer, topclus.loss(batch, topclus.document_latent(batch), spoken))
    optimizer.zero_grad()
    return topclus


def start_single_stage(network: Tidsum, pieces: Sequence[str], counts: Sequence[int]) -> None:
    """Pretrain and start a summarizer's own TopClus, on words drawn by their `counts`."""
    network.topic_words = TopicWords.from_pieces(pieces)
    weights = torch.tensor(counts, dtype=torch.float) * network.topic_words.eligible
    if not weights.any():
        raise InputError("the training split has no topic words to learn topics from")
    draws = min(int(weights.sum()), _SINGLE_STAGE_WORDS)
    tokens = torch.multinomial(weights, draws, replacement=True)
    _start(network.topclus, network.word_states(tokens), tokens)
