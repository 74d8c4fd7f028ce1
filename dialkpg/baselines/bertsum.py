"""BertSum (Liu and Lapata, 2019): BERT, fine-tuned to pick the oracle's utterances."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.baselines.extractive import oracle_choice, origin_all
from dialkpg.baselines.trainable import Trainable
from dialkpg.batching import batches
from dialkpg.networks.bart import Encoder, initialize
from dialkpg.networks.bert import Bert
from dialkpg.networks.config import Dropout, Shape
from dialkpg.networks.packing import Packing
from dialkpg.records import Topic
from dialkpg.search import SearchOptions
from dialkpg.text.rouge import ngrams
from dialkpg.text.words import words

_UTTERANCE_LAYERS = 2
_UTTERANCES_AT_A_TIME = 1024


def _windows(topics: Sequence[Sequence[int]], limit: int) -> Packing:
    """Runs of each topic's items, which have these sizes, within the limit."""
    runs = ((run, sizes) for sizes in topics for run in batches(range(len(sizes)), sizes, limit))
    return Packing(torch.tensor([sum(sizes[i] for i in run) for run, sizes in runs]))


class BertSum(Trainable):
    """Each utterance is `[CLS] words [SEP]`, in alternating segments. Two layers compare the
    [CLS] states. A topic past BERT's positions is read in windows, where the original cuts it."""

    def __init__(self, pretrained: str, dropout: float) -> None:
        super().__init__()
        self.bert = Bert(pretrained, Dropout(dropout)).requires_grad_()
        width, heads = self.bert.shape.width, self.bert.shape.heads
        shape = Shape(width, _UTTERANCE_LAYERS, heads, 2 * width, _UTTERANCES_AT_A_TIME)
        self.compare = Encoder(shape, Dropout(dropout)).apply(initialize)
        self.head = nn.Linear(width, 1).apply(initialize)

    def _logits(self, topics: Sequence[Sequence[str]]) -> tuple[Tensor, Packing]:
        """One for each utterance. Every topic has at least one."""
        device = self.head.weight.device
        encoded = [[self.bert.windows(text)[0] for text in topic] for topic in topics]
        utterances = Packing(
            torch.tensor([len(ids) for topic in encoded for ids in topic], device=device)
        )
        owners = Packing(torch.tensor(list(map(len, topics)), device=device))
        tokens = torch.tensor([i for topic in encoded for ids in topic for i in ids], device=device)
        segments = (owners.positions % 2)[utterances.rows, None] * self.bert.second_segment
        windows = _windows([list(map(len, topic)) for topic in encoded], self.bert.shape.positions)
        states = self.bert.encoder(
            self.bert.embedding(tokens) + segments, Packing(windows.lengths.to(device))
        )
        runs = _windows([[1] * len(topic) for topic in topics], _UTTERANCES_AT_A_TIME)
        compared = self.compare(states[utterances.positions == 0], Packing(runs.lengths.to(device)))
        return self.head(compared)[:, 0].float(), owners

    def losses(self, topics: Sequence[Topic], smoothing: float) -> dict[str, Tensor]:
        utterances = [origin_all(topic) or [""] for topic in topics]
        logits, owners = self._logits(utterances)
        labels = [
            i in chosen
            for chosen, said in zip(map(oracle_choice, topics), utterances, strict=True)
            for i in range(len(said))
        ]
        exact = logits.new_tensor(labels)
        smoothed, nll = (
            F.binary_cross_entropy_with_logits(logits, target, reduction="none")
            for target in (exact * (1 - smoothing) + smoothing / 2, exact)
        )
        return {"generation": owners.mean(smoothed), "nll": owners.sum(nll)}

    def points(self, topics: Sequence[Topic], search: SearchOptions) -> list[list[str]]:
        utterances = [origin_all(topic) or [""] for topic in topics]
        logits, owners = self._logits(utterances)
        chances = logits.sigmoid().split(owners.lengths.tolist())
        return [select(said, p.tolist()) for said, p in zip(utterances, chances, strict=True)]


def select(utterances: Sequence[str], chances: Sequence[float]) -> list[str]:
    """The likeliest that repeat no trigram, as many as the model expects the oracle to take."""
    wanted, taken, seen = max(round(sum(chances)), 1), list[int](), set[tuple[str, ...]]()
    for i in sorted(range(len(chances)), key=lambda i: -chances[i]):
        if len(taken) < wanted and seen.isdisjoint(trigrams := ngrams(words(utterances[i]), 3)):
            taken.append(i)
            seen.update(trigrams)
    return [utterances[i] for i in sorted(taken) if utterances[i]]
