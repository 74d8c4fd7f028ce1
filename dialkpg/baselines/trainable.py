"""What a trainable baseline offers. Each has a tokenizer of its own, so it takes and gives text."""

from collections.abc import Sequence

from torch import Tensor, nn

from dialkpg.records import Topic
from dialkpg.search import SearchOptions


class Trainable(nn.Module):
    def losses(self, topics: Sequence[Topic], smoothing: float) -> dict[str, Tensor]:
        """`[B]` each: the mean loss of a topic's units as `generation`, and their summed `nll`."""
        raise NotImplementedError

    def points(self, topics: Sequence[Topic], search: SearchOptions) -> list[list[str]]:
        raise NotImplementedError
