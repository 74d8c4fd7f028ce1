"""Rules against repetition, for every search: ours, fairseq's and Transformers'."""

from functools import cache

import torch
from torch import Tensor

from dialkpg.tokenization.vocabulary import PAD

_HASH_WEIGHTS = 1024


def block_repeats(scores: Tensor, prefix: Tensor, size: int) -> None:
    """Rule out, in `scores` `[..., V]`, each token that would repeat an n-gram."""
    length = prefix.size(-1)
    if 0 < size <= length:
        ngrams = prefix.unfold(-1, size, 1)
        repeats = (ngrams[..., :-1] == prefix[..., None, length - size + 1 :]).all(-1)
        scores.scatter_(-1, ngrams[..., -1].where(repeats, PAD), -torch.inf)


@cache
def _weights(device: torch.device) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    return torch.randint(1, 2**36, (_HASH_WEIGHTS,), generator=generator).to(device)


def last_point_repeats(prefix: Tensor, separator: int) -> Tensor:
    """Whether each of `prefix` `[..., T]` ends with a point that it has already, by hashes."""
    is_separator = prefix == separator
    places = torch.arange(1, prefix.size(-1) + 1, device=prefix.device)
    offsets = places - (places * is_separator).cummax(-1).values
    terms = (prefix + 1) * _weights(prefix.device)[offsets % _HASH_WEIGHTS] * ~is_separator
    points = is_separator.cumsum(-1)
    hashes = prefix.new_zeros(*prefix.shape[:-1], len(places) + 1).scatter_add_(-1, points, terms)
    last = hashes.gather(-1, points[..., -1:])
    return ((hashes == last).sum(-1) > 1) & (last[..., 0] != 0)


def end_at_repeat(scores: Tensor, prefix: Tensor, separator: int, end: int) -> None:
    """A list that has just repeated a point ends, with the probability that it had of going on.

    Each repeat makes the next likelier, so such a list would otherwise loop to the length limit.
    """
    if prefix.size(-1):
        repeats = last_point_repeats(prefix, separator)
        going_on, ending = scores[..., separator], scores[..., end]
        scores[..., end] = ending.logaddexp(going_on).where(repeats, ending)
        going_on.masked_fill_(repeats, -torch.inf)


def without_last_repeat(tokens: Tensor, separator: int) -> Tensor:
    """Which of a finished hypothesis's `tokens` to keep: all but the repeat that ended it."""
    keep = torch.ones_like(tokens, dtype=torch.bool)
    if len(tokens) > 1 and last_point_repeats(tokens[:-1], separator):
        keep[int((tokens == separator).nonzero()[-1]) : -1] = False
    return keep
