"""Numbered conversations for labellers to read, each batch with a JSON copy for `check`."""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from dialkpg.records import Session, Turn
from preprocess.service.corpora import corpus_of
from preprocess.service.labels import ERROR_KINDS, Labelled

BATCH_CHARACTERS = 24_500
LABELLED_TWICE = 100


def render(session: Session, number: int) -> str:
    """The heading suggests a kind of false variant, so that all kinds are used."""
    kind = random.Random(session.id).choice(ERROR_KINDS)
    turns = (f"{n} {turn.speaker}: {turn.text}\n" for n, turn in enumerate(session.turns, 1))
    return f"# {number} {corpus_of(session)} try:{kind}\n{''.join(turns)}\n"


def _fill(conversations: Iterable[Labelled]) -> Iterator[list[Labelled]]:
    batch: list[Labelled] = []
    size = 0
    for item in conversations:
        length = len(render(item.session, len(batch) + 1))
        if batch and size + length > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += length
    if batch:
        yield batch


def session_from_json(record: dict) -> Session:
    return Session(record["id"], tuple(Turn(**t) for t in record["turns"]), record.get("topic"))


def write_batches(selected: Iterable[tuple[Session, str]], folder: Path) -> None:
    shuffled = [Labelled(session, split) for session, split in selected]
    random.Random(0).shuffle(shuffled)
    test = [item for item in shuffled if item.split == "test"]
    rest = [item for item in shuffled if item.split != "test"]
    # One conversation from each corpus, then a random sample
    again = {corpus_of(item.session): item for item in reversed(rest)}.values()
    twice = list(dict.fromkeys([*again, *rest]))[:LABELLED_TWICE]
    random.Random(1).shuffle(twice)
    folder.mkdir(parents=True, exist_ok=True)
    for pattern, items in ("{:03}", rest), ("test-{:02}", test), ("again-{:02}", twice):
        for index, batch in enumerate(_fill(items), 1):
            path = folder / pattern.format(index)
            text = "".join(render(item.session, n) for n, item in enumerate(batch, 1))
            records = [item.session.to_json() | {"split": item.split} for item in batch]
            path.with_suffix(".txt").write_text(text, encoding="utf-8")
            path.with_suffix(".json").write_text(json.dumps(records), encoding="utf-8")


def read_batch(path: Path) -> list[Labelled]:
    """A batch's conversations, with no labels yet."""
    records = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    return [Labelled(session_from_json(record), record["split"]) for record in records]
