"""Blinded, shuffled sheets on which people judge outputs, and the scores of the filled sheets."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from dialkpg.errors import InputError
from dialkpg.evaluation.examples import Evaluation
from dialkpg.files.spreadsheets import write_sheet
from dialkpg.files.writing import atomic_folder, read_json, write_json
from dialkpg.metrics.measures import Measure
from dialkpg.readers import Row
from dialkpg.readers.formats import read_sheet
from dialkpg.records import Topic

_KEY, _SHEETS = "key.json", "sheets"


@dataclass(frozen=True)
class Kind:
    criteria: tuple[str, ...]
    marks: dict[str, int]
    task: str


KINDS = {
    "best-worst": Kind(
        ("informativeness", "coherence", "conciseness"),
        {"best": 1, "b": 1, "worst": -1, "w": -1, "": 0},
        "For each item and criterion, write best beside one output and worst beside another.",
    ),
    "rating": Kind(
        ("informativeness", "conciseness", "coverage"),
        {str(n): n for n in range(1, 6)},
        "Rate each output on each criterion from 1 (poor) to 5 (very good).",
    ),
}


@dataclass(frozen=True)
class Key:
    """What the raters must not see: for each sheet and row, its example and its system."""

    kind: str
    sheets: dict[str, dict[str, tuple[int, str]]]


def _conversation(topic: Topic) -> str:
    sessions = ("\n".join(f"{t.speaker}: {t.text}" for t in s.turns) for s in topic.sessions)
    return "\n\n".join(sessions)


def write_sheets(
    evaluation: Evaluation, kind: str, out: Path, items: int, raters: int, seed: int
) -> None:
    """Every rater gets the same examples, with items and outputs in an order of their own."""
    topics, rng = evaluation.require_inputs("a sheet"), random.Random(seed)
    if kind == "best-worst" and len(evaluation.systems) < 2:
        raise InputError("best-worst scaling needs two systems or more")
    chosen, key = rng.sample(range(len(topics)), min(items, len(topics))), Key(kind, {})
    criteria = KINDS[kind].criteria
    with atomic_folder(out, _KEY, own_names="") as folder:  # never over sheets that may be filled
        (folder / _SHEETS).mkdir()
        for name in (f"rater-{n}.csv" for n in range(1, raters + 1)):
            rows, key.sheets[name] = [], {}
            for item, example in enumerate(rng.sample(chosen, len(chosen)), 1):
                systems = rng.sample(list(evaluation.systems), len(evaluation.systems))
                for n, system in enumerate(systems, 1):
                    id_ = f"item {item} output {n}"
                    key.sheets[name][id_] = example, system
                    said = _conversation(topics[example]) if n == 1 else ""
                    output = "\n".join(evaluation.systems[system][0][example])
                    rows.append([id_, said, output, *[""] * len(criteria)])
            header = ["row", "conversation", "output", *criteria]
            write_sheet(folder / _SHEETS / name, [[KINDS[kind].task], header, *rows])
        write_json(folder / _KEY, asdict(key))


def _mark(row: Row, criterion: str, kind: Kind) -> int:
    if (text := row.raw_text(criterion).strip().lower()) not in kind.marks:
        found = f"'{text}'" if text else "empty"
        raise row.error(f"{criterion} is {found}. {kind.task}")
    return kind.marks[text]


def _items(path: Path, rows: dict[str, tuple[int, str]]) -> Iterator[tuple[int, dict[str, Row]]]:
    """Each example's rows by system, in whatever order the rater left them."""
    found: dict[str, Row] = {}
    for row in read_sheet(path, ("row", "conversation", "output")):
        if found.setdefault((row.text("row") or "").lower(), row) is not row:
            raise row.error(f"'{row.text('row')}' stands twice")
    items: dict[int, dict[str, Row]] = defaultdict(dict)
    for id_, (example, system) in rows.items():
        if id_ not in found:
            raise InputError(f"{path}: the row '{id_}' is missing")
        items[example][system] = found[id_]
    return iter(items.items())


def _check_best_and_worst(marks: Sequence[int], first: Row, criterion: str) -> None:
    if (marks.count(1), marks.count(-1)) != (1, 1):
        raise first.error(f"this item needs one best and one worst for {criterion}")


def score_sheets(folder: Path) -> tuple[Key, dict[str, dict[str, Measure]]]:
    """Each system's mean mark: the rating, or the share of best less the share of worst."""
    key = Key(**read_json(folder / _KEY))
    kind = KINDS[key.kind]
    marks: dict[tuple[str, str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name, rows in key.sheets.items():
        for example, item in _items(folder / _SHEETS / name, rows):
            for criterion in kind.criteria:
                given = {system: _mark(row, criterion, kind) for system, row in item.items()}
                if key.kind == "best-worst":
                    _check_best_and_worst([*given.values()], next(iter(item.values())), criterion)
                for system, mark in given.items():
                    marks[system, criterion][example].append(mark)
    table: dict[str, dict[str, Measure]] = defaultdict(dict)
    for (system, criterion), by_example in marks.items():
        parts = [(sum(found), len(found)) for _, found in sorted(by_example.items())]
        table[system][criterion] = Measure.ratio(parts)
    return key, dict(sorted(table.items()))
