"""Topics by k-means on centred document embeddings, each described by its typical words."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
lazy from sklearn.cluster import KMeans

from dialkpg.errors import InputError
from dialkpg.networks.centroids import Centroids, CentroidsConfig, embeddings
from dialkpg.networks.precision import full_precision
from dialkpg.networks.topic_words import TopicWords
from dialkpg.topic_model.model import Encoded, chunks, documents

_RESTARTS = 10


@full_precision()
def fit_centroids(config: CentroidsConfig, sample: Sequence[Encoded]) -> Centroids:
    """Seed torch's generator first for a repeatable fit."""
    distinct = len({tuple(document.tokens.tolist()) for document in sample})
    if distinct < config.topics:
        raise InputError(
            f"{config.topics} topics need as many different dialogues; found {distinct}"
        )
    embedded = torch.cat([embeddings(documents(chunk)) for chunk in chunks(sample, 16)])
    model = Centroids(config)
    model.centre = embedded.mean(0)
    k_means = KMeans(config.topics, n_init=_RESTARTS, random_state=int(torch.randint(2**31, ())))
    centres = k_means.fit(model.centred(embedded).numpy()).cluster_centers_
    model.topics = F.normalize(torch.from_numpy(centres), dim=-1)
    return model


def word_scores(sample: Sequence[Encoded], distribution: Tensor, words: TopicWords) -> Tensor:
    """`[K, V]`: p log(p / q), where p is a word's share in a topic and q that in the others.

    This is a class-based TF-IDF whose second factor is zero for a word that all topics use alike.
    A dialogue counts toward its likeliest topic, and counts each word once.
    """
    counts = torch.zeros(distribution.size(1), len(words.eligible))
    for document, topic in zip(sample, distribution.argmax(1).tolist(), strict=True):
        counts[topic, document.tokens[words.mask(document.tokens)].unique()] += 1
    others = counts.sum(0) - counts
    p = counts / counts.sum(1, keepdim=True).clamp(min=1)
    q = (others + 1) / (others.sum(1, keepdim=True) + counts.sum(0).count_nonzero()).clamp(min=1)
    return torch.xlogy(p, p / q)
