"""The one table of tasks. A stored model names its task, and all else follows from that."""

from collections.abc import Iterator
from dataclasses import dataclass

from dialkpg.networks.config import BartConfig
from dialkpg.networks.msam import MsamConfig
from dialkpg.networks.tidsum import TidsumConfig
from dialkpg.search import POINTS_SEARCH, SUMMARY_SEARCH, SearchOptions


def _subclasses(config: type[BartConfig]) -> Iterator[type[BartConfig]]:
    for subclass in config.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


@dataclass(frozen=True)
class Task:
    name: str  # fairseq's --task
    method: str  # its --criterion, and the first part of its archs' names
    command: str  # of `dialkpg`
    shipped: str  # that command's default model
    config: type[BartConfig]
    search: SearchOptions

    @property
    def variants(self) -> dict[str, type[BartConfig]]:
        """Users' own configs, by class name. Subclassing `config` is all it takes to be one."""
        return {variant.__name__: variant for variant in _subclasses(self.config)}


POINTS = Task("dialkpg", "msam", "points", "points", MsamConfig, POINTS_SEARCH)
SUMMARY = Task("tidsum", "tidsum", "summarize", "summary", TidsumConfig, SUMMARY_SEARCH)
TASKS = frozendict({task.name: task for task in (POINTS, SUMMARY)})
