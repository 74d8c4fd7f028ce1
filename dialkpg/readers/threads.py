"""Messages gathered into threads by the links between them."""

from collections.abc import Hashable, Iterable, Sequence


def linked_groups(keys: Iterable[Sequence[Hashable]]) -> list[list[int]]:
    """Indices of items, grouped where a chain of shared keys joins them, in input order.

    A message's keys are its own id and those that it replies to, which may be missing.
    """
    parents: list[int] = []
    first_with: dict[Hashable, int] = {}

    def root(n: int) -> int:
        while parents[n] != n:
            parents[n] = parents[parents[n]]
            n = parents[n]
        return n

    for n, own in enumerate(keys):
        parents.append(n)
        for key in own:
            low, high = sorted((root(n), root(first_with.setdefault(key, n))))
            parents[high] = low
    groups: dict[int, list[int]] = {}
    for n in range(len(parents)):
        groups.setdefault(root(n), []).append(n)
    return list(groups.values())
