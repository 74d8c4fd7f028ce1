"""Average-linkage clustering in rounds, without an all-pairs matrix.

The mean cosine between two clusters' members is the product of their mean vectors. In each round,
every cluster joins its nearest one if that product passes a bar, which falls to the threshold
(after SCC, Monath et al., 2021). Neighbours are sought within cells of bounded size, drawn anew
for each round.
"""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from torch import Tensor

CELL = 4096
_BARS = 12
_LAST_ROUNDS = 6  # at the threshold itself
_SPLIT_SAMPLE = 1024


def _cells(vectors: Tensor, members: Tensor, generator: torch.Generator) -> Iterator[Tensor]:
    """Halve along a direction of high variance, until the parts are small enough."""
    if len(members) <= CELL:
        yield members
        return
    sample = vectors[members[torch.randint(len(members), (_SPLIT_SAMPLE,), generator=generator)]]
    sample = sample - sample.mean(0)
    direction = sample.T @ (sample @ torch.randn(sample.size(1), generator=generator))
    heights = torch.cat([vectors[part] @ direction for part in members.split(CELL)])
    for half in members[heights.argsort(stable=True)].chunk(2):
        yield from _cells(vectors, half, generator)


def _joined(means: Tensor, bar: float, generator: torch.Generator) -> Tensor:
    """Each cluster's number after one round."""
    own = torch.arange(len(means))
    nearest = own.clone()
    for cell in _cells(means, own, generator):
        vectors = means[cell]
        similarity, best = (vectors @ vectors.T).fill_diagonal_(-1).max(1)
        nearest[cell] = cell[best].where(similarity >= bar, cell)
    links = coo_matrix((np.ones(len(own)), (own.numpy(), nearest.numpy())), (len(own), len(own)))
    return torch.from_numpy(connected_components(links, directed=False)[1]).long()


def cluster(vectors: Tensor, threshold: float) -> list[int]:
    """A cluster number for each of `vectors` `[N, D]`, which have unit length."""
    generator = torch.Generator().manual_seed(0)
    labels, means, sizes = torch.arange(len(vectors)), vectors, torch.ones(len(vectors))
    bars = np.linspace(max(0.9, threshold), threshold, _BARS).tolist()
    for bar in bars + [threshold] * _LAST_ROUNDS:
        joined = _joined(means, bar, generator)
        totals = torch.bincount(joined, sizes)
        shares = (sizes / totals[joined])[:, None]
        merged = means.new_zeros(len(totals), means.size(1))
        for part in torch.arange(len(means)).split(CELL):
            merged.index_add_(0, joined[part], means[part] * shares[part])
        labels, means, sizes = joined[labels], merged, totals
    return labels.tolist()
