"""A pretrained encoder with a LoRA adapter, which labels each token or a pair of texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from dialkpg.networks.bart import EncoderLayer
from dialkpg.networks.bert import Bert, Roberta, batches_by_length
from dialkpg.networks.config import Dropout
from dialkpg.networks.linear import Linear
from dialkpg.networks.packing import Packing
from dialkpg.networks.weights import read_hub_weights


@dataclass(frozen=True)
class ClassifierConfig:
    base: str  # a hub name or a folder
    labels: tuple[str, ...]
    lora_rank: int
    features: int = 0  # how many properties a token may have, beside its id
    frozen_layers: int = 0  # the lowest, which need no backward pass


class Encoded(NamedTuple):
    """One input. A token's features are indices, whose embeddings are added to its own."""

    tokens: Sequence[int]
    features: Sequence[Sequence[int]] = ()


class Classifier(nn.Module):
    """Only the adapter, the biases, the norms and the head train."""

    encoder_class = Bert

    def __init__(self, config: ClassifierConfig, dropout: Dropout | None = None) -> None:
        super().__init__()
        self.config = config
        self.bert = self.encoder_class(config.base, dropout)
        self.head = nn.Linear(self.bert.shape.width, len(config.labels))
        for module in self.bert.encoder.layers[config.frozen_layers :].requires_grad_().modules():
            if isinstance(module, Linear):
                module.add_lora(config.lora_rank)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.tensor(values, device=self.head.weight.device)

    def _embed(self, batch: Sequence[Encoded]) -> Tensor:
        return self.bert.embedding(self._tensor([t for item in batch for t in item.tokens]))

    def _pool(self, states: Tensor, packing: Packing) -> tuple[Tensor, list[int]]:
        """The states that the head labels, and how many of them each input has."""
        raise NotImplementedError

    def forward(self, batch: Sequence[Encoded]) -> Sequence[Tensor]:
        """Each input's logits `[rows, labels]`, in fp32."""
        packing = Packing(self._tensor([len(item.tokens) for item in batch]))
        states, rows = self._pool(self.bert.encoder(self._embed(batch), packing), packing)
        with torch.autocast(states.device.type, enabled=False):
            return self.head(states.float()).split(rows)

    @torch.no_grad()
    def probabilities(self, inputs: Sequence[Encoded]) -> list[Tensor]:
        """Each input's `[rows, labels]`, on the CPU."""
        found: dict[int, Tensor] = {}
        for batch in batches_by_length([len(item.tokens) for item in inputs]):
            for index, logits in zip(batch, self([inputs[i] for i in batch]), strict=True):
                found[index] = logits.softmax(-1).cpu()
        return [found[index] for index in range(len(inputs))]


class TokenClassifier(Classifier):
    """A row for each token. Features give an uncased BERT what its tokenizer drops."""

    def __init__(self, config: ClassifierConfig, dropout: Dropout | None = None) -> None:
        super().__init__(config, dropout)
        self.features = nn.Parameter(torch.zeros(config.features, self.bert.shape.width))

    def _embed(self, batch: Sequence[Encoded]) -> Tensor:
        features = self._tensor([row for item in batch for row in item.features])  # [N, F]
        return super()._embed(batch) + nn.functional.embedding(features, self.features).sum(1)

    def _pool(self, states: Tensor, packing: Packing) -> tuple[Tensor, list[int]]:
        return states, packing.lengths.tolist()


class PairClassifier(Classifier):
    """One row for an input. Untrained, it is Transformers' `RobertaForSequenceClassification`."""

    encoder_class = Roberta

    def __init__(self, config: ClassifierConfig, dropout: Dropout | None = None) -> None:
        super().__init__(config, dropout)
        self.last_layer = cast(EncoderLayer, self.bert.encoder.layers.pop(-1))
        self.pooler = Linear(self.bert.shape.width, self.bert.shape.width)
        theirs = read_hub_weights(config.base)
        for module, name in (self.pooler, "dense"), (self.head, "out_proj"):
            module.load_state_dict(
                {k: theirs[f"classifier.{name}.{k}"] for k in ("weight", "bias")}
            )
        self.pooler.add_lora(config.lora_rank)

    def _pool(self, states: Tensor, packing: Packing) -> tuple[Tensor, list[int]]:
        """The last feed-forward runs on first tokens alone, which saves a ninth of the work."""
        attend = self.bert.encoder.attend_within(packing, causal=False)
        first = self.last_layer.attention(states, attend)[packing.positions == 0]
        first = self.last_layer.feed_forward(first, self.last_layer.activation_dropout)
        return self.pooler(first).tanh(), [1] * len(first)
