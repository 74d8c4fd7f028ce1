"""Sequences of different lengths laid end to end, so that no layer computes on padding."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dialkpg.tokenization.vocabulary import PAD


class Packing:
    """Where each of B sequences lies in a packed `[N, ...]` tensor."""

    def __init__(self, lengths: Tensor) -> None:
        self.lengths = lengths
        self.mask = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
        # [N] each: a token's sequence, and its place in that sequence
        self.rows, self.positions = self.mask.nonzero(as_tuple=True)
        self._slots = self.rows * self.mask.size(1) + self.positions
        self._full = len(self._slots) == self.mask.numel()

    def pad(self, packed: Tensor) -> Tensor:
        """`[N, ...]` to `[B, T, ...]`, with zeros on the right."""
        if not self._full:
            zeros = packed.new_zeros(self.mask.numel(), *packed.shape[1:])
            packed = zeros.index_copy_(0, self._slots, packed)
        return packed.unflatten(0, self.mask.shape)

    def unpad(self, padded: Tensor) -> Tensor:
        """`[B, T, ...]` to `[N, ...]`."""
        flat = padded.flatten(0, 1)
        return flat if self._full else flat.index_select(0, self._slots)

    def sum(self, packed: Tensor) -> Tensor:
        """`[N, ...]` to `[B, ...]`: each sequence's sum."""
        return self.pad(packed).sum(1)

    def mean(self, packed: Tensor) -> Tensor:
        """`[N, ...]` to `[B, ...]`: each sequence's mean, or zero where it is empty."""
        counts = self.lengths.clamp(min=1).view(-1, *[1] * (packed.dim() - 1))
        return self.sum(packed) / counts

    def subset(self, keep: Tensor) -> Packing:
        """The packing of `packed[keep]`, for a boolean `[N]`."""
        return Packing(self.sum(keep.long()))


def padded(sequences: Iterable[Sequence[int] | Tensor]) -> Tensor:
    """Token sequences as `[B, T]`, padded on the right."""
    return pad_sequence(list(map(torch.as_tensor, sequences)), batch_first=True, padding_value=PAD)


def pack(tokens: Tensor) -> tuple[Tensor, Packing]:
    """Right-tokens tokens `[B, T]` as `[N]`."""
    packing = Packing((tokens != PAD).sum(1))
    return packing.unpad(tokens[:, : packing.mask.size(1)]), packing
