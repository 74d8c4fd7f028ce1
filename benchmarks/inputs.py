"""Samples of the public corpora, as record files and binarized folders."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from benchmarks.processes import WORK, run
from dialkpg.files.writing import write_json_lines
from dialkpg.readers import parse_sessions, parse_topics, read_rows
from dialkpg.records import Session, Topic

DIALOGUE_FILES = {
    "samsum": ("samsum/train.json", "samsum/val.json"),
    "dialogsum": ("dialogsum/dialogsum.train.jsonl", "dialogsum/dialogsum.dev.jsonl"),
}
OPENDIALKG = "opendialkg/opendialkg.csv"


def dialogues(file: Path) -> list[Session]:
    return parse_sessions(read_rows(str(file)))


def opendialkg(corpora: Path, copies: int) -> Path:
    """The CSV, that many times. Each copy's capitalized words get an ending, and so new topics."""
    header, body = (corpora / OPENDIALKG).read_text(encoding="utf-8").split("\n", 1)
    endings = ["", *(f"x{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(1, copies))]
    bodies = (re.sub(r"\b[A-Z][a-z]{3,}", rf"\g<0>{ending}", body) for ending in endings)
    (WORK / "opendialkg.csv").write_text("\n".join([header, *bodies]), encoding="utf-8")
    return WORK / "opendialkg.csv"


@cache
def topics(corpora: Path) -> list[Topic]:
    """The training split of the corpus that OpenDialKG gives."""
    run("dialkpg", "build", corpora / OPENDIALKG, "--out", WORK / "opendial")
    return parse_topics(read_rows(str(WORK / "opendial" / "train.jsonl")))


def topics_of(size: int, corpora: Path) -> list[Topic]:
    return [topic for topic in topics(corpora) if len(topic.sessions) == size]


def spread[Record: (Session, Topic)](
    records: Sequence[Record], batches: int, batch_size: int
) -> list[Record]:
    """Batches as sorting the whole corpus by length gives them, from evenly spaced quantiles."""
    ordered = sorted(records, key=lambda record: sum(len(turn.text) for turn in record.turns))
    starts = (int((n + 0.5) / batches * (len(ordered) - batch_size)) for n in range(batches))
    return [record for start in starts for record in ordered[start : start + batch_size]]


def write_records(name: str, records: Sequence[Session | Topic]) -> Path:
    """Numbered afresh, since a sample may hold a record twice."""
    path = WORK / f"{name}.jsonl"
    write_json_lines(path, (record.to_json() | {"id": n} for n, record in enumerate(records)))
    return path


def binarize(
    name: str, task: str, splits: Mapping[str, Sequence[Session | Topic]], *flags: object
) -> Path:
    files = [f"--{split}={write_records(f'{name}.{split}', r)}" for split, r in splits.items()]
    run("dialkpg-preprocess", "--task", task, "--destdir", WORK / name, *files, *flags)
    return WORK / name
