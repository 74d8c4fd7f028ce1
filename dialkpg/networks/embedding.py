"""The embedding table, which is the output layer too, and the loss over it."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.linear import PrepackedWeight
from dialkpg.networks.precision import to_autocast_dtype
from dialkpg.tokenization.vocabulary import MARKERS

_BLOCK = 4096  # rows of the table whose logits stay in the processor's cache


class TiedEmbedding(PrepackedWeight):
    """Its last rows are the markers'. They are new to BART, so adapters learn them whole."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(rows, width))
        self.bias = None
        self.markers: nn.Parameter | None = None
        self._gradient = torch.empty(0)

    def add_lora(self) -> None:
        self.weight.requires_grad_(False)
        self.markers = nn.Parameter(torch.zeros(len(MARKERS), self.weight.size(1)))

    def merged(self) -> Tensor:
        if self.markers is None:
            return self.weight
        return torch.cat([self.weight[: -len(MARKERS)], self._marker_rows()])

    def merge(self) -> None:
        """In place, since a copy of the table is large."""
        self.weight.data[-len(MARKERS) :], self.markers = self._marker_rows().data, None

    def _marker_rows(self) -> Tensor:
        rows = self.weight[-len(MARKERS) :]
        return rows if self.markers is None else rows + self.markers

    def forward(self, tokens: Tensor) -> Tensor:
        # Sparse, so that a look-up's gradient is added to the output layer's without a copy
        embedded = F.embedding(tokens, self.weight, sparse=True)
        if self.markers is None:
            return embedded
        marker = (tokens - (len(self.weight) - len(MARKERS) - 1)).clamp(min=0)  # 0 for a word
        return embedded + F.embedding(marker, F.pad(self.markers, (0, 0, 1, 0)))

    def logits(self, states: Tensor) -> Tensor:
        return self.product(states)

    def unpacked_product(self, x: Tensor) -> Tensor:
        return F.linear(x, self.merged())

    def log_probabilities(self, states: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """For `states` `[M, D]`: the target's log-probability, and the vocabulary's mean one."""
        return _LogProbabilities.apply(to_autocast_dtype(states), self.markers, target, self)

    def blocks(self, dtype: torch.dtype) -> Iterator[Tensor]:
        """The merged weight in blocks of rows. The markers' are the last."""
        for block in (*self.weight[: -len(MARKERS)].split(_BLOCK), self._marker_rows()):
            yield block.to(dtype)

    def gradient(self) -> tuple[Tensor, bool]:
        """`weight.grad`, and whether it is yet to be filled.

        Its memory is kept between steps: a block of this size seldom fits a hole in the heap.
        """
        if self.weight.grad is not None:
            return self.weight.grad, False
        if self._gradient.shape != self.weight.shape or self._gradient.type() != self.weight.type():
            self._gradient = torch.empty_like(self.weight)
        self.weight.grad = self._gradient
        return self._gradient, True


class _LogProbabilities(torch.autograd.Function):
    """The output layer and its log-softmax, a block of the vocabulary at a time.

    No tensor has the size of the table or of all logits in fp32. For that, `backward` adds to the
    table's `.grad` itself.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, _markers: Tensor | None, target: Tensor, table: TiedEmbedding
    ) -> tuple[Tensor, Tensor]:
        ctx.table, ctx.blocks = table, []
        normalizers, start = [], 0
        chosen = total = states.new_zeros(len(states), 1, dtype=torch.float32)
        for block in table.blocks(states.dtype):
            logits = states @ block.T
            columns = (target - start).clamp(0, len(block) - 1)[:, None]
            holds = columns == target[:, None] - start
            ctx.blocks.append((start, block, logits, columns, holds))
            exact = logits.float()
            normalizers.append(exact.logsumexp(1, keepdim=True))
            chosen, total = chosen + holds * exact.gather(1, columns), total + exact.sum(1, True)
            start += len(block)
        normalizer = torch.stack(normalizers).logsumexp(0)
        ctx.save_for_backward(states, normalizer)
        return (chosen - normalizer)[:, 0], (total / start - normalizer)[:, 0]

    @staticmethod
    def backward(ctx: Any, by_chosen: Tensor, by_mean: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (states, normalizer), table = ctx.saved_tensors, ctx.table
        by_chosen, by_mean = by_chosen[:, None], by_mean[:, None]
        by_states = torch.zeros_like(states, dtype=torch.float32)
        by_table, is_empty = table.gradient() if table.weight.requires_grad else (None, False)
        for start, block, logits, columns, holds in ctx.blocks:
            by_logits = logits.float().sub(normalizer).exp_().mul_(-by_chosen - by_mean)
            by_logits.add_(by_mean / len(table.weight)).scatter_add_(1, columns, holds * by_chosen)
            by_logits = by_logits.to(states)
            by_states += (by_logits @ block).float()
            if by_table is not None:
                rows = by_table[start : start + len(block)]
                (rows.copy_ if is_empty else rows.add_)(by_logits.T @ states)
        ctx.blocks = None
        by_markers = None if table.markers is None else by_logits.T @ states
        return by_states, by_markers, None, None
