"""The trained checker: whether a passage supports a statement, and how two statements relate."""

import re
from collections.abc import Iterator, Sequence
from itertools import batched, islice
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from dialkpg.files.shipped import shipped_folder
from dialkpg.knowledge.passages import passage
from dialkpg.knowledge.syntax import host_and_path
from dialkpg.networks.bert import Bert
from dialkpg.networks.classifier import Encoded, PairClassifier
from dialkpg.serialization.classifiers import LazyClassifier
from dialkpg.text.links import LINK

__all__ = ["CONFLICTS", "ENTAILS", "SUPPORTED", "Checker", "Relation", "passage"]

# The chances from which the answer is yes, chosen on the validation split
SUPPORTED = 0.5  # where the two kinds of error are about equal
ENTAILS = 0.5
CONFLICTS = 0.2

LABELS = ("contradiction", "entailment", "neutral")  # in the base model's order
_CONTRADICTION, _ENTAILMENT = range(2)
_CHUNK = 1024  # pairs whose tokens are in memory at a time

type Pair = tuple[str, str]


class Relation(NamedTuple):
    """Chances, for statements A and B."""

    entails: float  # A says all that B does
    conflicts: float  # they answer the same question, and cannot both hold


def with_short_links(pair: Pair) -> Pair:
    """A link's path becomes a number: it costs dozens of tokens, and only its identity counts."""
    numbers: dict[str, int] = {}

    def shortened(link: re.Match[str]) -> str:
        host, path = host_and_path(link[0])
        return f"{host}/{numbers.setdefault(path, len(numbers) + 1)}" if path else host

    return LINK.sub(shortened, pair[0]), LINK.sub(shortened, pair[1])


def encode(pair: Pair, bert: Bert) -> list[Encoded]:
    """`<s> premise </s></s> statement </s>`, with a long premise in windows that overlap by half.

    A statement is cut at half of the positions.
    """
    (first, *premise, last), (_, *statement, _) = (
        bert.tokenizer.encode(text).ids for text in with_short_links(pair)
    )
    ending = [last, last, *statement[: bert.shape.positions // 2], last]
    room = bert.shape.positions - 1 - len(ending)
    starts = range(0, max(len(premise) - room, 0) + room // 2, room // 2)
    return [Encoded([first, *premise[start : start + room], *ending]) for start in starts]


class Checker:
    """Threads may share one. The model is loaded when the first pair needs it."""

    def __init__(
        self,
        precision: str = "auto",
        device: str | torch.device | None = None,
        folder: Path | None = None,
    ) -> None:
        folder = folder or shipped_folder("checker")
        self._classifier = LazyClassifier(PairClassifier, folder, precision, device)

    def _chances(self, pairs: Sequence[Pair]) -> list[list[float]]:
        """Each label's highest in any window. A pair that is repeated is read once."""
        chances: dict[Pair, list[float]] = {}
        for chunk in batched(dict.fromkeys(pairs), _CHUNK, strict=False):
            windows = [encode(pair, self._classifier.network.bert) for pair in chunk]
            results: Iterator[Tensor] = iter(self._classifier([w for ws in windows for w in ws]))
            for pair, own in zip(chunk, windows, strict=True):
                chances[pair] = torch.cat(list(islice(results, len(own)))).amax(0).tolist()
        return [chances[pair] for pair in pairs]

    def support(self, pairs: Sequence[Pair]) -> list[float]:
        """For each `passage` and statement, the chance that the passage supports it."""
        return [chances[_ENTAILMENT] for chances in self._chances(pairs)]

    def relations(self, pairs: Sequence[Pair]) -> list[Relation]:
        """For each two statements. They are the same fact if each entails the other."""
        return [Relation(c[_ENTAILMENT], c[_CONTRADICTION]) for c in self._chances(pairs)]
