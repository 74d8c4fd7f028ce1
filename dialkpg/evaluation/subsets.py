"""A test set's examples by kind of input: MSAM's Table 5 and TIDSum's Figure 3."""

from collections.abc import Iterable, Sequence
from pathlib import Path

lazy import torch

from dialkpg.errors import InputError
from dialkpg.files.hub import BART_BASE
from dialkpg.records import Topic
from dialkpg.tokenization.sequences import dialogue_source, spoken_text, topic_source
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.topic_model.report import FOLDER
lazy from dialkpg.networks.precision import autocast, default_device
lazy from dialkpg.topic_model.discovery import label_all
lazy from dialkpg.topic_model.model import TopicModel

_LONG = 512  # tokens
_MULTI_TOPIC = 0.5  # nats

Subsets = dict[str, list[int]]


def _either(no: str, yes: str, answers: Iterable[bool]) -> Subsets:
    subsets: Subsets = {no: [], yes: []}
    for example, answer in enumerate(answers):
        subsets[yes if answer else no].append(example)
    return subsets


def by_length(topics: Sequence[Topic], points: bool) -> Subsets:
    tokenizer = Tokenizer.pretrained(BART_BASE)
    sources = (
        topic_source(t, tokenizer).tokens if points else dialogue_source(t.sessions[0], tokenizer)
        for t in topics
    )
    return _either("short", "long", (len(source) > _LONG for source in sources))


def by_sessions(topics: Sequence[Topic]) -> Subsets:
    return _either("one session", "several sessions", (len(t.sessions) > 1 for t in topics))


def by_latent_topics(topics: Sequence[Topic], data: Path, precision: str) -> Subsets:
    """By the entropy of each dialogue's distribution under the topic model in `data`."""
    if not (data / FOLDER).is_dir():
        raise InputError(f"{data}: no topic model; dialkpg-preprocess --task tidsum fits one")
    tokenizer, device = Tokenizer.pretrained(str(data)), default_device()
    texts = [spoken_text(dialogue_source(t.sessions[0], tokenizer), tokenizer) for t in topics]
    with autocast(precision, device):
        distribution = label_all(TopicModel.load(data / FOLDER), texts, device).distribution
    entropy = torch.special.entr(distribution).sum(1)
    return _either("single-topic", "multi-topic", (entropy >= _MULTI_TOPIC).tolist())
