"""Which statements are one fact, and which conflict.

Embeddings find each statement's few nearest others, and the checker decides those pairs alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from scipy.cluster.hierarchy import DisjointSet
from torch import Tensor

from dialkpg.knowledge.checker import CONFLICTS, ENTAILS, Checker
from dialkpg.knowledge.quantities import have_same_literals, without_amounts
from dialkpg.knowledge.sentences import terms
from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.text.sentences import split_sentences

_NEIGHBOURS = 4
_NEAR = 0.5  # the least cosine of a pair that is read
_BLOCK = 1024  # statements whose cosines are in memory at a time

type Pair = tuple[int, int]


def _neighbours(vectors: Tensor, members: Sequence[int]) -> list[Pair]:
    """Each of `members` with its nearest others among them, the lower index first."""
    pairs, own = set[Pair](), vectors[list(members)]
    for start in range(0, len(own), _BLOCK):
        cosines = own[start : start + _BLOCK] @ own.T
        cosines.diagonal(start).fill_(-1)
        best, nearest = cosines.topk(min(_NEIGHBOURS, len(own)))
        for row, rank in (best >= _NEAR).nonzero().tolist():
            a, b = sorted([members[start + row], members[int(nearest[row, rank])]])
            pairs.add((a, b))
    return sorted(pairs)


def _main_claim(text: str) -> str:
    """The first sentence, unless that is the question to a short answer."""
    first = next(iter(split_sentences(text)), text)
    return text if first.endswith("?") else first


def _blind(a: str, b: str) -> tuple[str, str]:
    """Without their amounts, where those agree."""
    return (have_same_literals(a, b) and without_amounts(a, b)) or (a, b)


@dataclass(frozen=True)
class Merged:
    groups: list[list[int]]  # the statements of each fact, in order of first appearance
    conflicts: list[Pair]  # of groups


@dataclass(frozen=True)
class Merger:
    encoder: SentenceEncoder
    checker: Checker

    def _same(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Whether each entails the other. One way is enough where their content words agree."""
        both_ways = self.checker.relations([p for a, b in pairs for p in ((a, b), (b, a))])
        same = []
        for (a, b), forward, back in zip(pairs, both_ways[::2], both_ways[1::2], strict=True):
            low, high = sorted([forward.entails, back.entails])
            is_reworded = (
                terms(a) == terms(b) and max(forward.conflicts, back.conflicts) < CONFLICTS
            )
            same.append(a == b or (high if is_reworded else low) >= ENTAILS)
        return same

    def _duplicates(self, texts: Sequence[str], pairs: Sequence[Pair]) -> Iterator[Pair]:
        """The amounts are compared exactly, so the checker, which is poor at that, reads none."""
        pairs = [(a, b) for a, b in pairs if have_same_literals(texts[a], texts[b])]
        aligned = [_blind(texts[a], texts[b]) for a, b in pairs]
        return (pair for pair, same in zip(pairs, self._same(aligned), strict=True) if same)

    def _conflicts(self, texts: Sequence[str], pairs: Sequence[Pair]) -> Iterator[Pair]:
        """By the checker, in both orders; or two that would be one fact but for their amounts."""
        both_ways = self.checker.relations(
            [_blind(texts[x], texts[y]) for a, b in pairs for x, y in ((a, b), (b, a))]
        )
        aligned = {
            (a, b): changed
            for a, b in pairs
            if not have_same_literals(texts[a], texts[b])
            and (changed := without_amounts(texts[a], texts[b]))
        }
        but_for_amounts = dict(zip(aligned, self._same(list(aligned.values())), strict=True))
        for pair, forward, back in zip(pairs, both_ways[::2], both_ways[1::2], strict=True):
            if but_for_amounts.get(pair) or min(forward.conflicts, back.conflicts) >= CONFLICTS:
                yield pair

    def __call__(self, texts: Sequence[str]) -> Merged:
        """A second round, on one statement of each group, reaches past a fact's own wordings."""
        firsts: dict[str, int] = {}
        facts = DisjointSet(range(len(texts)))
        for n, text in enumerate(texts):
            facts.merge(firsts.setdefault(text.casefold().rstrip("."), n), n)
        members, read = list(firsts.values()), set[Pair]()
        if len(members) < 2:
            return Merged([list(range(len(texts)))] * len(members), [])
        vectors = torch.zeros(
            len(texts), (own := self.encoder([texts[n] for n in members])).size(1)
        )
        vectors[members] = own
        for _ in range(2):
            pairs = [pair for pair in _neighbours(vectors, members) if pair not in read]
            read.update(pairs)
            for a, b in self._duplicates(texts, pairs):
                facts.merge(a, b)
            members = sorted(map(min, facts.subsets()))
        numbers = {first: n for n, first in enumerate(members)}
        conflicts = self._conflicts(list(map(_main_claim, texts)), _neighbours(vectors, members))
        groups = [sorted(facts.subset(first)) for first in members]
        return Merged(groups, [(numbers[a], numbers[b]) for a, b in conflicts])
