"""A corpus's figures, as in Table 1 of the MSAM paper."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from dialkpg.metrics.scores import reference_hash
from dialkpg.records import Topic


def _mean(counts: Iterable[int]) -> float:
    return round(fmean(list(counts) or [0]), 2)


def _figures(topics: Sequence[Topic], trained: set[str]) -> dict[str, float | str]:
    turns = [turn for topic in topics for turn in topic.turns]
    points = [point for topic in topics for point in topic.points or ()]
    return {
        "turns": len(turns),
        "sessions": sum(len(topic.sessions) for topic in topics),
        "topics": len(topics),
        "points": len(points),
        "sessions per topic": _mean(len(topic.sessions) for topic in topics),
        "points per topic": _mean(len(topic.points or ()) for topic in topics),
        **{
            f"words per {role} turn": _mean(len(t.text.split()) for t in turns if t.role == role)
            for role in ("responder", "seeker")
        },
        "words per point": _mean(len(point.split()) for point in points),
        "points also in train": sum(point in trained for point in points),
        "references": reference_hash([[topic.points or ()] for topic in topics]),
    }


def statistics(splits: Mapping[str, Sequence[Topic]]) -> dict[str, dict[str, float | str]]:
    trained = {point for topic in splits["train"] for point in topic.points or ()}
    return {split: _figures(topics, trained) for split, topics in splits.items()}
