"""From a corpus to a topic model and its labels, with one encoder pass in bounded memory.

The states of a random sample are kept, and the fit runs on those. The other dialogues are
labelled as they are encoded, and their states dropped.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from tqdm import tqdm

from dialkpg.networks.bert import Bert
from dialkpg.networks.centroids import Centroids, CentroidsConfig
from dialkpg.networks.precision import full_precision
from dialkpg.networks.topclus import TopClus, TopClusConfig
from dialkpg.networks.topic_words import TopicWords
from dialkpg.tokenization.tokenizer import pieces_of
from dialkpg.topic_model.fitting import fit, topic_word_states, word_latents
from dialkpg.topic_model.kmeans import fit_centroids, word_scores
from dialkpg.topic_model.model import Encoded, LatentTopics, TopicModel, chunks, encode
from dialkpg.topic_model.report import LatentTopicReport

logger = logging.getLogger(__name__)

_TOP_WORDS = 12
_TYPICAL_DIALOGUES = 3
_COMMON_WORDS = 1500  # only words among this many of the commonest can describe a topic


@dataclass(frozen=True)
class DiscoverySettings:
    encoder: str
    topics: int
    latent_width: int
    pooling: str
    balance: bool
    sample_tokens: int
    seed: int
    method: str = "topclus"  # `kmeans` has no latent width, pooling or balance to set


@dataclass(frozen=True)
class Discovery:
    model: TopicModel
    labels: LatentTopics
    top_words: list[list[str]]

    def report(self, ids: Sequence[str], texts: Sequence[str]) -> list[LatentTopicReport]:
        distribution = self.labels.distribution
        likeliest = distribution.argmax(1)
        topics = []
        for k, words in enumerate(self.top_words):
            ranked = distribution[:, k].argsort(descending=True, stable=True)
            typical = ranked[likeliest[ranked] == k][:_TYPICAL_DIALOGUES].tolist()
            dialogues = [{"id": ids[i], "text": texts[i]} for i in typical]
            topics.append(
                LatentTopicReport(float((likeliest == k).float().mean()), words, dialogues)
            )
        return topics


def _progress(total: int) -> tqdm:
    return tqdm(total=total, desc="topics", unit=" dialogues", disable=None)


def label_all(model: TopicModel, texts: Sequence[str], device: torch.device) -> LatentTopics:
    """Labels for any number of texts, with a progress bar."""
    parts = []
    with _progress(len(texts)) as progress:
        for chunk in chunks(texts):
            parts.append(model.label(chunk, device))
            progress.update(len(chunk))
    return LatentTopics.joined(parts)


@torch.no_grad()
@full_precision()
def _nearest_words(topclus: TopClus, sample: Sequence[Encoded], words: TopicWords) -> list[Tensor]:
    """For each topic, the common words whose mean latent is most surely its own."""
    tokens, latents, counts = word_latents(topclus, *topic_word_states(sample, words))
    common = counts.argsort(descending=True, stable=True)[:_COMMON_WORDS]
    scores = topclus.log_distribution(latents[common])
    top = []
    for k, ranked in enumerate(scores.argsort(dim=0, descending=True).T):
        own = ranked[scores.argmax(1)[ranked] == k][:_TOP_WORDS]
        top.append(tokens[common[own]])
    return top


def _top_words(model: TopicModel, sample: Sequence[Encoded], words: TopicWords) -> list[Tensor]:
    if isinstance(model.network, TopClus):
        return _nearest_words(model.network, sample, words)
    scores = word_scores(sample, model.label_encoded(sample).distribution, words)
    ranked = scores.sort(descending=True, stable=True)
    return [tokens[own > 0][:_TOP_WORDS] for own, tokens in zip(*ranked, strict=True)]


def _fit(
    settings: DiscoverySettings, sample: Sequence[Encoded], words: TopicWords
) -> TopClus | Centroids:
    width = sample[0].states.size(1)
    if settings.method == "kmeans":
        return fit_centroids(CentroidsConfig(width, settings.topics), sample)
    config = TopClusConfig(
        width, settings.latent_width, settings.topics, settings.pooling, settings.balance
    )
    return fit(config, sample, words)


def discover(texts: Sequence[str], settings: DiscoverySettings, device: torch.device) -> Discovery:
    """Fit a topic model to `texts`, and label them."""
    bert = Bert(settings.encoder).to(device)
    pieces = pieces_of(bert.tokenizer)
    words = TopicWords.from_pieces(pieces)
    started, encoding = time.perf_counter(), 0.0

    with torch.random.fork_rng([]), _progress(len(texts)) as progress:
        torch.default_generator.manual_seed(settings.seed)
        order = torch.randperm(len(texts))
        remaining = chunks([texts[i] for i in order.tolist()])

        def encoded(chunk: Sequence[str]) -> list[Encoded]:
            nonlocal encoding
            before = time.perf_counter()
            result = encode(bert, chunk)
            encoding += time.perf_counter() - before
            progress.update(len(chunk))
            return result

        sample: list[Encoded] = []
        for chunk in remaining:
            sample += encoded(chunk)
            if sum(len(document.tokens) for document in sample) >= settings.sample_tokens:
                break
        model = TopicModel(settings.encoder, _fit(settings, sample, words), bert)
        shuffled = LatentTopics.joined(
            [model.label_encoded(sample), *(model.label_encoded(encoded(c)) for c in remaining)]
        )

    labels = shuffled[order.argsort()]
    top_words = [[pieces[t] for t in own.tolist()] for own in _top_words(model, sample, words)]
    logger.info(
        "topics: fitted on %d dialogues and labelled %d in %.0f s, %.0f s of it in the encoder",
        *(len(sample), len(texts), time.perf_counter() - started, encoding),
    )
    return Discovery(model, labels, top_words)
