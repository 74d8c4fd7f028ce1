"""Beam search, and its options."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from dialkpg.errors import InputError


@dataclass(frozen=True)
class SearchOptions:
    """Named as fairseq's flags. Lengths count tokens before the closing `</s>`."""

    beam: int = 4
    min_len: int = 1
    max_len_a: float = 0.0
    max_len_b: int = 200
    lenpen: float = 1.0
    no_repeat_ngram_size: int = 0
    no_early_stop: bool = False  # see `beam.Endings`
    repeat_points: bool = True  # or else a repeated point ends its list

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        options = super().__new__(cls)
        vars(options)["_given"] = [*(field.name for field in fields(cls)[: len(args)]), *kwargs]
        return options

    def over(self, defaults: SearchOptions) -> SearchOptions:
        """The options that were given here, and a task's `defaults` for the rest."""
        return replace(defaults, **{name: getattr(self, name) for name in vars(self)["_given"]})

    def __post_init__(self) -> None:
        if self.beam < 1:
            raise InputError(f"--beam must be at least 1, not {self.beam}")


# Points honestly repeat phrases ("is written by"), and small talk has no points at all.
POINTS_SEARCH = SearchOptions(
    min_len=0, max_len_b=1000, lenpen=1.5, no_early_stop=True, repeat_points=False
)
SUMMARY_SEARCH = SearchOptions(lenpen=1.3, no_repeat_ngram_size=3)
