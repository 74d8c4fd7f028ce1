"""Whether a model's salience or topics do anything, measured on records with references."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor
from tqdm import tqdm

from dialkpg.batching import batches
from dialkpg.errors import InputError
from dialkpg.networks.bart import Bart, Memory
from dialkpg.networks.diagnostics import entropy, salience_figures, salience_of, spread
from dialkpg.networks.msam import Msam
from dialkpg.networks.packing import Packing, padded
from dialkpg.networks.tidsum import Tidsum
from dialkpg.records import Session, Topic
from dialkpg.serialization.checkpoints import Metadata
from dialkpg.tokenization.salience import Labeller
from dialkpg.tokenization.sequences import dialogue_source, reference_target, topic_source
from dialkpg.topic_model.model import LatentTopics

_BATCH_TOKENS = 3000


@dataclass(frozen=True)
class Head:
    """In per cent. Chance is the share of the commonest class."""

    accuracy: float
    chance: float

    @classmethod
    def of(cls, predicted: Tensor, labels: Tensor) -> Head:
        right, commonest = (predicted == labels).sum(), labels.bincount().max()
        return cls(100 * int(right) / len(labels), 100 * int(commonest) / len(labels))


@dataclass(frozen=True)
class Inspection:
    """Losses are in bits a token. A figure is None where the model lacks that part."""

    examples: int
    tokens: int
    loss: float
    loss_shuffled: float
    shuffle_cost: float
    shuffle_cost_error: float  # the standard error, over examples
    heads: Mapping[str, Head] = field(default_factory=dict)
    gate: Mapping[str, float] | None = None  # each level's mean share of the mix
    salience_ratio: float | None = None  # the salience's norm over the key's
    topic_spread: float | None = None
    topic_entropy: float | None = None  # in bits
    topic_entropy_max: float | None = None


class _Examples:
    """Sources and targets in batches, and the two losses of each."""

    def __init__(self, network: Bart, sources: list[list[int]], targets: list[list[int]]) -> None:
        self._network, self._sources = network.eval(), sources
        self._targets = list(map(torch.tensor, targets))
        self.device = network.embedding.weight.device
        self.loss, self.loss_shuffled = torch.zeros(2, len(sources))

    def __iter__(self) -> Iterator[tuple[list[int], Tensor]]:
        sizes = list(map(len, self._sources))
        order = sorted(range(len(sizes)), key=sizes.__getitem__)
        for batch in tqdm(list(batches(order, sizes, _BATCH_TOKENS)), disable=None, leave=False):
            yield batch, padded(self._sources[i] for i in batch).to(self.device)

    def score(self, batch: list[int], memory: Memory) -> tuple[Tensor, tuple[Tensor, Packing]]:
        """Each example's summed loss in bits, and the decoder's states."""
        target = padded(self._targets[i] for i in batch).to(self.device)
        previous = padded(self._targets[i].roll(1) for i in batch).to(self.device)
        decoded = self._network.decode(previous, memory)
        nats = self._network.generation_losses(*decoded, target, 0.0)["nll"]
        return nats.cpu() / math.log(2), decoded

    def inspection(self) -> Inspection:
        sizes = torch.tensor(list(map(len, self._targets)))
        tokens = int(sizes.sum())
        loss, shuffled = (float(each.sum()) / tokens for each in (self.loss, self.loss_shuffled))
        residuals = self.loss_shuffled - self.loss - (shuffled - loss) * sizes
        error = float(residuals.norm()) / tokens
        return Inspection(len(sizes), tokens, loss, shuffled, shuffled - loss, error)


def _permutation(size: int, seed: int) -> Tensor:
    return torch.randperm(size, generator=torch.Generator().manual_seed(seed))


def shuffled_salience(memory: Memory, seeds: Sequence[int]) -> Memory:
    """With the salience permuted among the tokens of each example."""
    parts = salience_of(memory).split(memory.packing.lengths.tolist())
    moved = [part[_permutation(len(part), seed)] for part, seed in zip(parts, seeds, strict=True)]
    return replace(memory, keys=(memory.values + torch.cat(moved)).to(memory.keys))


@torch.no_grad()
def inspect_points(
    metadata: Metadata, network: Msam, topics: Sequence[Topic], labeller: Labeller
) -> Inspection:
    targets = [reference_target(topic, metadata.tokenizer) for topic in topics]
    sources = [topic_source(topic, metadata.tokenizer) for topic in topics]
    labels = list(map(labeller, topics, sources, strict=True))
    examples = _Examples(network, [source.tokens for source in sources], targets)
    predicted, wanted = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    figures = defaultdict(list)
    for batch, source in examples:
        with salience_figures(network) as own:
            memory = network.encode(source)
            examples.loss[batch] = examples.score(batch, memory)[0]
        examples.loss_shuffled[batch] = examples.score(batch, shuffled_salience(memory, batch))[0]
        for name, values in own.items():
            figures[name].append(values)
        for level, prediction in memory.predictions.items():
            predicted[level] += prediction.logits.argmax(1).tolist()
            wanted[level] += [label for i in batch for label in labels[i][level]]
    means = {name: float(torch.cat(values).mean()) for name, values in figures.items()}
    return replace(
        examples.inspection(),
        heads={
            level: Head.of(torch.tensor(predicted[level]), torch.tensor(wanted[level]))
            for level in wanted
            if wanted[level]
        },
        salience_ratio=means.pop("salience_ratio", None),
        gate={name.removesuffix("_share"): mean for name, mean in means.items()} or None,
    )


def _latent_topics(metadata: Metadata, network: Tidsum, examples: _Examples) -> LatentTopics | None:
    """In the examples' own order. None for plain BART."""
    if not (metadata.topic_model or network.config.single_stage):
        return None
    order, parts = [], []
    for batch, source in examples:
        order += batch
        if metadata.topic_model:
            parts.append(metadata.topic_model.label_sources(source, metadata.tokenizer))
        else:
            parts.append(LatentTopics(*network.own_topics(source)))
    return LatentTopics.joined(parts)[torch.tensor(order).argsort()]


@torch.no_grad()
def inspect_summaries(
    metadata: Metadata, network: Tidsum, sessions: Sequence[Session]
) -> Inspection:
    targets = [reference_target(session, metadata.tokenizer) for session in sessions]
    if network.config.prompt and len(sessions) < 2:
        raise InputError(f"{sessions[0].place}: a prompt needs a second dialogue to swap with")
    sources = [dialogue_source(session, metadata.tokenizer) for session in sessions]
    examples = _Examples(network, sources, targets)
    topics = _latent_topics(metadata, network, examples)
    cycle = _permutation(len(sessions), 0)
    other = cycle.roll(1)[cycle.argsort()]  # no example keeps its own prompt
    predicted = torch.zeros(len(sessions), dtype=torch.long)
    for batch, source in examples:
        loss, decoded = examples.score(
            batch, network.encode(source, topics.latent[batch] if topics else None)
        )
        examples.loss[batch] = examples.loss_shuffled[batch] = loss
        if topics and network.config.prompt:
            swapped = network.encode(source, topics.latent[other[batch]])
            examples.loss_shuffled[batch] = examples.score(batch, swapped)[0]
        if network.config.extractor:
            predicted[batch] = network.summary_topics(*decoded).argmax(1).cpu()
    if not topics:
        return examples.inspection()
    head = Head.of(predicted, topics.distribution.argmax(1).cpu())
    return replace(
        examples.inspection(),
        heads={"topic": head} if network.config.extractor else {},
        topic_spread=spread(topics.latent.float()),
        topic_entropy=float(entropy(topics.distribution).mean()),
        topic_entropy_max=math.log2(topics.distribution.size(1)),
    )
