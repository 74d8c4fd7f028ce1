"""What a search keeps between steps, for torch's own attention on any device."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from dialkpg.networks.attention import attention, split_heads

_STEPS_OF_ROOM = 16


class MaskedHistory:
    """An example's hypotheses, of which it starts with one, share its source's keys and values.

    Their own keys and values stay where they were written: when beams change places, only the
    mask of ancestors is reordered.
    """

    def __init__(self, sources: Sequence[tuple[Tensor, Tensor]], mask: Tensor) -> None:
        self._sources, self._source_visible = sources, mask[:, None]
        keys = sources[0][0]
        examples, self._heads, _, width = keys.shape
        # For each layer, [2, B, heads, room, D / heads]: keys and values of `beam` tokens a step.
        # Attention reads all of the room, since a slice of it would have to be copied.
        self._past = [keys.new_empty(2, examples, self._heads, 0, width) for _ in sources]
        self._ancestors = mask.new_empty(examples, 1, 0)
        self._slots = slice(0, 0)  # where this step's tokens go

    def advance(self) -> None:
        """Begin a step."""
        _, beam, room = self._ancestors.shape
        self._slots = slice(self._slots.stop, self._slots.stop + beam)
        if self._slots.stop > room:
            more = _STEPS_OF_ROOM * beam
            self._past = [F.pad(past, (0, 0, 0, more)) for past in self._past]
            self._ancestors = F.pad(self._ancestors, (0, more))
        self._ancestors[..., self._slots] = torch.eye(beam, device=self._ancestors.device).bool()

    def attend_past(self, layer: int, projected: Tensor) -> Tensor:
        query, key, value = projected.chunk(3, -1)
        past = self._past[layer]
        past[0, :, :, self._slots] = split_heads(key, self._heads)
        past[1, :, :, self._slots] = split_heads(value, self._heads)
        return attention(query, past[0], past[1], self._ancestors)

    def attend_source(self, layer: int, query: Tensor) -> Tensor:
        return attention(query, *self._sources[layer], self._source_visible)

    def follow(self, parents: Tensor) -> None:
        """Let each hypothesis continue the one that `parents` `[B, beam]` names."""
        self._ancestors = self._ancestors.take_along_dim(parents[..., None], 1)

    def select(self, examples: Tensor) -> None:
        """Keep these examples, in this order."""
        self._sources = [(key[examples], value[examples]) for key, value in self._sources]
        self._source_visible = self._source_visible[examples]
        self._past = [past[:, examples] for past in self._past]
        self._ancestors = self._ancestors[examples]
