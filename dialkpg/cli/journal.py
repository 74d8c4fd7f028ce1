"""A long run's finished results, kept on disk so that a second run need not redo them."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dialkpg.records import Evidence, Points, Session, Summary, Topic

logger = logging.getLogger(__name__)


def _result(fields: dict[str, Any]) -> Any:
    if "summary" in fields:
        return Summary(**fields)
    evidence = fields["evidence"]
    return Points(
        fields["id"],
        fields["topic"],
        tuple(fields["points"]),
        None if evidence is None else tuple(tuple(Evidence(**e) for e in es) for es in evidence),
        tuple(map(tuple, fields["conflicts"])),
        tuple(fields["questions"]),
    )


class Journal:
    """A result is found by a hash of its record and the `settings`, so none is ever stale."""

    def __init__(self, output: Path, settings: object) -> None:
        self.path = output.with_name(f".{output.name}.journal")
        self._settings = settings

    def _key(self, record: Topic | Session) -> str:
        return hashlib.sha256(json.dumps([self._settings, record.to_json()]).encode()).hexdigest()

    def results[Record: (Topic, Session), Result: (Points, Summary)](
        self, records: Sequence[Record], compute: Callable[[Sequence[Record]], Iterator[Result]]
    ) -> Iterator[Result]:
        """One for each record, in order. `compute` gets only the records that have none yet."""
        keys, finished = list(map(self._key, records)), {}
        with self.path.open("a+", encoding="ascii") as file:
            file.seek(0)
            for line in file:
                with suppress(ValueError):  # the line that a kill cut short
                    finished.update(json.loads(line))
            left = [
                record for record, key in zip(records, keys, strict=True) if key not in finished
            ]
            if len(left) < len(records):
                logger.info("going on after %d finished records", len(records) - len(left))
            computed = compute(left)
            for key in keys:
                if key in finished:
                    yield _result(finished[key])
                    continue
                result = next(computed)
                print("\n" + json.dumps({key: asdict(result)}), end="", file=file, flush=True)
                yield result
