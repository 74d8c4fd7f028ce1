"""How well two labellings of the same conversations agree."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from math import nan

from preprocess.service.labels import Labelled
from preprocess.service.spans import nicknames


def kappa(first: Sequence[bool], second: Sequence[bool]) -> float:
    """Cohen's kappa."""
    observed = sum(a == b for a, b in zip(first, second, strict=True)) / len(first)
    p, q = sum(first) / len(first), sum(second) / len(second)
    chance = p * q + (1 - p) * (1 - q)
    return (observed - chance) / (1 - chance) if chance < 1 else nan


def _knowledge_turns(item: Labelled) -> list[bool]:
    cited = {span.turn for point in item.points for span in point.evidence}
    return [turn in cited for turn in range(len(item.session.turns))]


def _evidence_characters(item: Labelled) -> set[tuple[int, int]]:
    spans = (span for point in item.points for span in point.evidence)
    return {(turn, offset) for turn, start, end in spans for offset in range(start, end)}


def _private_spans(item: Labelled) -> Iterator[Hashable]:
    """Without the speakers' nicknames, which are marked automatically."""
    automatic = {name.lower() for name in nicknames(item.session)}
    return (p.span for p in item.private if p.span.text(item.session).lower() not in automatic)


def _summary_words(item: Labelled) -> list[str]:
    return re.findall(r"\w+", " ".join(sentence.text for sentence in item.summary).lower())


def agreement(first: Iterable[Labelled], second: Iterable[Labelled]) -> dict[str, float]:
    """Over the conversations that both have. Each F1 is micro-averaged."""
    by_id = {item.session.id: item for item in first}
    pairs = [(by_id[item.session.id], item) for item in second if item.session.id in by_id]
    if not pairs:
        raise ValueError("no conversation has been labelled twice")

    def kappa_of(flags: Callable[[Labelled], list[bool]]) -> float:
        return kappa(*([flag for pair in pairs for flag in flags(pair[side])] for side in (0, 1)))

    def f1_of(units: Callable[[Labelled], Iterable[Hashable]]) -> float:
        counts = [(Counter(units(a)), Counter(units(b))) for a, b in pairs]
        total = sum(a.total() + b.total() for a, b in counts)
        return 2 * sum((a & b).total() for a, b in counts) / total if total else nan

    return {
        "conversations": len(pairs),
        "kappa, turn holds knowledge": kappa_of(_knowledge_turns),
        "kappa, conversation holds knowledge": kappa_of(lambda item: [bool(item.points)]),
        "F1, evidence characters": f1_of(_evidence_characters),
        "F1, private spans": f1_of(_private_spans),
        "F1, summary words": f1_of(_summary_words),
    }
