"""Whether two statements are one fact: by word overlap and embeddings, unless a detail differs.

Corpus construction and `--point-metrics` use it. `dialkpg points` does not.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

lazy from torch import Tensor

from dialkpg.metrics.claims import Claim, numbers
from dialkpg.text.content import content_stems, plain
from dialkpg.text.words import stems, words
lazy from dialkpg.networks.sentence_encoder import SentenceEncoder

_CANDIDATES = 50  # that a claim is compared with
_OVERLAP = 0.6  # Dice's, of content words
_SENTENCES_ALIKE = 0.7
_WORDS_ALIKE = 0.78  # above "cats" and "dogs" or "red" and "blue"; below "big" and "large"
# Rewording swaps these without changing the fact.
_LIGHT_WORDS = "take get go make give come last valid start use need know call consider able within"
# Embeddings hold opposites to be near, and some of these are stop words.
_OPPOSITES = """
before/after over/under above/below more/less more/fewer most/least up/down with/without am/pm
in/out on/off to/from and/or all/some always/sometimes minimum/maximum increase/decrease
include/exclude enable/disable import/export upload/download north/south east/west left/right
open/close start/end arrive/depart buy/sell win/lose won/lost higher/lower male/female
"""


@cache
def _light() -> frozenset[str]:
    return frozenset(stems(_LIGHT_WORDS))


@cache
def _opposites() -> list[frozenset[str]]:
    return [frozenset(stems(pair)) for pair in _OPPOSITES.split()]


def _particulars(claim: Claim) -> list[str]:
    return [*claim.capitalized, *claim.numbers]


def _names_differ(a: Claim, b: Claim) -> bool:
    """One has a name that the other lacks. A first word may be a name, so it counts as one."""
    return not (b.stems.issuperset(a.capitalized) and a.stems.issuperset(b.capitalized))


def are_opposite(a: Claim, b: Claim) -> bool:
    only_a, only_b = a.stems - b.stems, b.stems - a.stems
    return any(pair & only_a and pair & only_b for pair in _opposites())


def differ_in_detail(a: Claim, b: Claim) -> bool:
    """In a name, a number, negation or an opposite word; or in which name or number goes where."""
    swapped = a.stems == b.stems and _particulars(a) != _particulars(b)
    return (
        a.negated != b.negated
        or set(a.numbers) != set(b.numbers)
        or _names_differ(a, b)
        or are_opposite(a, b)
        or (swapped and sorted(_particulars(a)) == sorted(_particulars(b)))
    )


def _own_words(claim: Claim, other: Claim) -> list[str]:
    """The content words that `other` lacks."""
    shared = other.stems | _light()
    said = (word for word in words(plain(claim.text)) if not numbers(word))
    return [word for word in said if not shared.issuperset(content_stems(word))]


class _Index:
    """Finds the claims that share most words with another, so that not all pairs are compared."""

    def __init__(self) -> None:
        self._postings: dict[str, list[int]] = defaultdict(list)

    def add(self, number: int, claim: Claim) -> None:
        for stem in claim.content:
            self._postings[stem].append(number)

    def near(self, claim: Claim) -> list[int]:
        lists = sorted((self._postings.get(stem, []) for stem in sorted(claim.content)), key=len)
        shared: dict[int, float] = defaultdict(float)
        for postings in lists:
            for number in postings[:_CANDIDATES]:
                shared[number] += 1 / len(postings)  # a rare word tells more
        return sorted(sorted(shared, key=lambda number: -shared[number])[:_CANDIDATES])


class Matcher:
    """Embeds only the pairs that words alone cannot tell apart."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._embed = lru_cache(maxsize=4096)(lambda text: encoder([text])[0])

    def _similarity(self, a: str, b: str) -> float:
        product: Tensor = self._embed(a) @ self._embed(b)
        return float(product)

    def same(self, a: Claim, b: Claim) -> bool:
        if a.text.casefold().rstrip(".") == b.text.casefold().rstrip("."):
            return True
        ours, theirs = a.content - _light(), b.content - _light()
        if not ours & theirs or 2 * len(ours & theirs) < _OVERLAP * (len(ours) + len(theirs)):
            return False
        if differ_in_detail(a, b):
            return False
        only_a, only_b = " ".join(_own_words(a, b)), " ".join(_own_words(b, a))
        if only_a and only_b and self._similarity(only_a, only_b) < _WORDS_ALIKE:
            return False
        # With nothing but names in common, "Al is from Rome" is not "Al played for Rome".
        if bool(only_a) != bool(only_b) and (ours & theirs).issubset(a.capitalized + b.capitalized):
            return False
        return self._similarity(a.text, b.text) >= _SENTENCES_ALIKE

    def groups(self, claims: Sequence[Claim]) -> list[list[int]]:
        """The claims' indices, gathered with the first that states the same fact."""
        groups: dict[int, list[int]] = {}
        firsts: dict[str, int] = {}
        indexes: dict[object, _Index] = defaultdict(_Index)
        for i, claim in enumerate(claims):
            if (text := claim.text.casefold().rstrip(".")) not in firsts:
                index = indexes[frozenset(claim.numbers), claim.negated]
                same = (n for n in index.near(claim) if self.same(claims[n], claim))
                firsts[text] = next(same, i)
                if firsts[text] == i:
                    index.add(i, claim)
            groups.setdefault(firsts[text], []).append(i)
        return list(groups.values())

    def merge(self, points: Sequence[str]) -> list[str]:
        """Each fact once, in its fullest wording."""
        claims = list(map(Claim.of, points))
        fullest = (max(g, key=lambda i: len(claims[i].content)) for g in self.groups(claims))
        return [points[i] for i in fullest]
