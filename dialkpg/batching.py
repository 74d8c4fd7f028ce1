"""Cutting a sequence of items into batches of bounded size."""

from collections.abc import Iterable, Iterator, Sequence


def batches(
    order: Iterable[int], sizes: Sequence[int], max_tokens: int | None, max_items: int | None = None
) -> Iterator[list[int]]:
    """Cut `order` into batches within both limits. An item over `max_tokens` is one alone."""
    batch: list[int] = []
    tokens = 0
    for index in order:
        too_long = max_tokens is not None and tokens + sizes[index] > max_tokens
        if batch and (too_long or len(batch) == max_items):
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += sizes[index]
    if batch:
        yield batch
