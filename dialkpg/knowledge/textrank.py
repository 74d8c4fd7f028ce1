"""TextRank (Mihalcea and Tarau, 2004): the utterances most like the others."""

import math
from collections.abc import Sequence

import numpy as np

from dialkpg.knowledge.sentences import sentences_of
from dialkpg.records import Session
from dialkpg.text.content import content_stems

_DAMPING = 0.85
_STEPS = 50
_KEY_SENTENCES = 3


def ranks(utterances: Sequence[str]) -> np.ndarray:
    """PageRank, where an edge is the shared words over the sum of both lengths' logarithms."""
    said = [set(content_stems(text)) for text in utterances]
    sizes = np.log1p([len(words) for words in said])
    edges = np.array([[len(a & b) for b in said] for a in said], float)
    edges /= (sizes[:, None] + sizes).clip(math.log(2))
    np.fill_diagonal(edges, 0)
    edges /= edges.sum(1, keepdims=True).clip(1e-9)
    scores = np.ones(len(said))
    for _ in range(_STEPS):
        scores = 1 - _DAMPING + _DAMPING * scores @ edges
    return scores


def top_ranked(utterances: Sequence[str], share: float) -> list[str]:
    """This `share` of the utterances, in their own order."""
    if not utterances:
        return []
    best = np.argsort(-ranks(utterances), kind="stable")[: math.ceil(share * len(utterances))]
    return [utterances[i] for i in sorted(best)]


def key_sentences(session: Session) -> str:
    """An extractive summary: the best sentences, in their own order and with their speakers."""
    said = sentences_of(session)
    merit = ranks([s.text for s in said]) * [min(len(s.terms), 4) for s in said]
    best = sorted((-merit).argsort(kind="stable")[:_KEY_SENTENCES].tolist())
    lines = (f"{said[i].turn.speaker}: {said[i].text}" for i in best if merit[i])
    return " ".join(line.removeprefix(": ") for line in lines)
