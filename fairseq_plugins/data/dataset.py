"""Examples in batches. No example is ever skipped, whatever its size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset
from torch import Tensor

from dialkpg.batching import batches
from dialkpg.networks.packing import padded
from fairseq_plugins.data.folder import TOPIC_COLUMNS, Column


class ConversationDataset(FairseqDataset):
    """Aligned columns: `source`, and any of `target`, side-files and `constraints`.

    An example's size is its source and target tokens together: the layers compute on no padding,
    so `--max-tokens` counts none.

    With `fills`, a worker that is left without a batch gets one marked `is_filler`. fairseq's own
    stand-in would make it forget the size of the real batches of that update.
    """

    def __init__(
        self,
        columns: Mapping[str, Column | Sequence[Tensor] | Tensor],
        ids: Sequence[int] = (),
        fills: bool = False,
    ) -> None:
        self.fills = fills
        self.columns = dict(columns)
        self.ids = ids or range(len(self))
        self.sizes = np.zeros(len(self), dtype=np.int64)
        for column in (columns[name] for name in ("source", "target") if name in columns):
            sizes = column.sizes if isinstance(column, Column) else list(map(len, column))
            self.sizes += np.asarray(sizes, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.columns["source"])

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {
            "id": self.ids[index],
            **{name: column[index] for name, column in self.columns.items()},
        }

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    size = num_tokens

    def ordered_indices(self) -> np.ndarray:
        """By size, and the same in every run, so that a resumed one has the same batches."""
        return np.argsort(self.sizes, kind="stable")

    def filter_indices_by_size(
        self, indices: np.ndarray, _limit: Any
    ) -> tuple[np.ndarray, list[int]]:
        return indices, []

    def batch_by_size(
        self,
        indices: np.ndarray,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[list[int]]:
        return list(batches(indices.tolist(), self.sizes.tolist(), max_tokens, max_sentences))

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        if not samples:
            return self.collater([self[0]]) | {"is_filler": True} if self.fills else {}
        items = {name: [sample[name] for sample in samples] for name in samples[0]}
        sources, targets = items.pop("source"), items.pop("target", None)
        batch: dict[str, Any] = {
            "id": torch.tensor(items.pop("id")),
            "nsentences": len(samples),
            "ntokens": sum(map(len, targets or sources)),
            "net_input": {
                "src_tokens": padded(sources),
                "src_lengths": torch.tensor(list(map(len, sources))),
            },
            "target": targets and padded(targets),
        }
        if targets:  # the closing </s> moves to the front
            batch["net_input"]["prev_output_tokens"] = padded([t.roll(1) for t in targets])
        for name, values in items.items():
            has_one_shape = name in (*TOPIC_COLUMNS, "constraints")
            batch[name] = torch.stack(values) if has_one_shape else torch.cat(values)
        return batch
