"""TextRank (Mihalcea and Tarau, 2004): the utterances most like the others."""

import math
from collections.abc import Sequence

import numpy as np

from dialkpg.text.content import content_stems

_DAMPING = 0.85
_STEPS = 50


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
