"""What the checker learns from and is scored on."""

from typing import NamedTuple

ENTAILED, CONFLICTING, UNRELATED = ("entailment",), ("contradiction",), ("neutral",)
UNSUPPORTED = CONFLICTING + UNRELATED


class Claim(NamedTuple):
    premise: str  # a passage, or another statement
    statement: str
    labels: tuple[str, ...]  # any of them is right
    kind: str  # where it comes from, for the scores

    @property
    def holds(self) -> bool:
        return self.labels == ENTAILED
