"""References, the inputs that they belong to, and systems' outputs in the same order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dialkpg.errors import InputError
from dialkpg.metrics.variants import Text
from dialkpg.readers import parse_sessions, parse_topics
from dialkpg.readers.outputs import Texts, align, read_texts
from dialkpg.records import Topic


@dataclass(frozen=True)
class Evaluation:
    references: Texts
    systems: dict[str, list[Sequence[Text]]]  # for each, the outputs of each of its runs
    points: bool

    @classmethod
    def read(
        cls, reference_file: str, systems: Mapping[str, Sequence[str]], encoding: str | None = None
    ) -> Evaluation:
        outputs = {n: [read_texts(f, "hypothesis") for f in files] for n, files in systems.items()}
        kinds = {
            t.points: t.name for runs in outputs.values() for t in runs if t.points is not None
        }
        if len(kinds) > 1:
            raise InputError(f"{kinds[True]} holds points, but {kinds[False]} holds summaries")
        references = read_texts(reference_file, "reference", next(iter(kinds), None), encoding)
        aligned: dict[str, list[Sequence[Text]]] = {
            name: [align(references, run) for run in runs] for name, runs in outputs.items()
        }
        return cls(references, aligned, bool(references.points or True in kinds))

    @cached_property
    def inputs(self) -> list[Topic] | None:
        """What each example was made from, where the reference file has it."""
        if not (rows := self.references.conversations):
            return None
        if self.points:
            return parse_topics(rows)
        return [Topic(row.place, None, tuple(parse_sessions([row]))) for row in rows]

    def require_inputs(self, purpose: str) -> list[Topic]:
        if self.inputs is None:
            raise InputError(f"{self.references.name}: has no conversations, which {purpose} needs")
        return self.inputs
