"""References and system outputs for scoring: record files, plain lines or fairseq logs."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, replace
from pathlib import Path

from dialkpg.errors import InputError
from dialkpg.readers import conversations
from dialkpg.readers.formats import parse_rows, read_rows, read_text
from dialkpg.readers.rows import Row
from dialkpg.readers.sources import inner_path
from dialkpg.text.point_lists import SEPARATOR, split_points

type Text = tuple[str, ...]

_RECORD_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")
_LOG_LINES = frozendict(
    reference=re.compile(r"^T-(\d+)\t(.*)", re.MULTILINE),
    hypothesis=re.compile(r"^D-(\d+)\t[^\t\n]*\t?(.*)", re.MULTILINE),
)


@dataclass(frozen=True)
class Texts:
    """For each example, its texts: one output, or one or more references."""

    name: str
    examples: list[tuple[Text, ...]]
    points: bool | None  # lists of points, or summaries; None where plain lines do not tell
    ids: list[str] | None = None
    conversations: list[Row] | None = None  # the records, where they hold what was said


def from_lines(lines: list[str], name: str) -> Texts:
    points = any(SEPARATOR in line for line in lines) or None
    return Texts(name, [(split_points(line),) for line in lines], points)


def _log_lines(text: str, name: str, side: str) -> list[str]:
    """A log's lines in input order. Of an n-best list, the first is the best."""
    by_id: dict[int, str] = {}
    for number, line in _LOG_LINES[side].findall(text):
        by_id.setdefault(int(number), line)
    if missing := [n for n in range(max(len(by_id), 1)) if n not in by_id]:
        raise InputError(f"{name}: the log has no {side} for example {missing[0]}")
    return [by_id[n] for n in range(len(by_id))]


def _stated_ids(rows: list[Row]) -> list[str] | None:
    ids = [conversations.record_id(row) or "" for row in rows]
    return ids if all(ids) else None


def _summaries(rows: list[Row], name: str) -> Texts:
    for row in rows:
        if "summary" not in row and not conversations.summaries(row):
            raise row.error("no 'summary' to score")
    found = [conversations.summaries(row) or ("",) for row in rows]
    return Texts(
        name, [tuple((text,) for text in texts) for texts in found], False, _stated_ids(rows)
    )


def _points(rows: list[Row], name: str) -> Texts:
    lists, ids = [(row.place, conversations.points(row)) for row in rows], _stated_ids(rows)
    if conversations.has_conversation(rows[0]):
        topics = conversations.parse_topics(rows)
        lists, ids = [(topic.place, topic.points) for topic in topics], [t.id for t in topics]
    if lacking := [place for place, points in lists if points is None]:
        raise InputError(f"{lacking[0]}: no 'points' to score")
    return Texts(name, [(points or (),) for _, points in lists], True, ids)


def read_texts(
    path: str | Path, side: str, points: bool | None = None, encoding: str | None = None
) -> Texts:
    """A file's texts. Of a fairseq log, `side` takes the `reference` or the `hypothesis` lines.

    Records give their points or their summaries as `points` says, or else whichever they have.
    """
    has_records = inner_path(str(path)).suffix.lower() in _RECORD_SUFFIXES
    text, name = ("", str(path)) if has_records else read_text(path, encoding)
    if has_records or re.match(r'\s*\[?\s*\{\s*"', text):
        rows = read_rows(path, encoding=encoding) if has_records else parse_rows(text, name)
        if points is None:
            points = not any("summary" in row or conversations.summaries(row) for row in rows)
            if not points and any("points" in row for row in rows):
                raise InputError(f"{name}: has both 'points' and 'summary'; which is to be scored?")
        texts = _points(rows, name) if points else _summaries(rows, name)
        return replace(
            texts, conversations=rows if conversations.has_conversation(rows[0]) else None
        )
    if re.search(r"^[SD]-\d+\t|\| INFO \| fairseq", text, re.MULTILINE):
        texts = from_lines(_log_lines(text, name, side), name)
        source = re.search(r"^S-\d+\t<(session|utterance)>", text, re.MULTILINE)
        return replace(texts, points=source[1] == "session") if source else texts
    if not text:
        raise InputError(f"{name}: no records")
    return from_lines(text.removesuffix("\n").split("\n"), name)


def align(references: Texts, hypotheses: Texts) -> list[Text]:
    """One hypothesis for each reference: by id where both files have ids, else by position."""
    if len(references.examples) != len(hypotheses.examples):
        raise InputError(
            f"{hypotheses.name} has {len(hypotheses.examples)} outputs, "
            f"but {references.name} has {len(references.examples)} references"
        )
    if references.ids is None or hypotheses.ids is None:
        return [texts[0] for texts in hypotheses.examples]
    by_id: dict[str, deque[Text]] = defaultdict(deque)
    for id_, texts in zip(hypotheses.ids, hypotheses.examples, strict=True):
        by_id[id_].append(texts[0])
    aligned = []
    for id_ in references.ids:
        if not by_id[id_]:
            raise InputError(
                f"{hypotheses.name}: no output has the id '{id_}' of {references.name}"
            )
        aligned.append(by_id[id_].popleft())
    return aligned
