"""Results as text for people, JSON Lines for programs, CSV for spreadsheets."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from dialkpg.cli.messages import printable, printable_cells
from dialkpg.files.spreadsheets import write_rows
from dialkpg.files.writing import json_line
from dialkpg.records import Points, Summary

FORMATS = ("text", "jsonl", "csv")
_POINT_COLUMNS = ["id", "topic", "point", "support", "note", "sessions", "date", "quote"]
_LISTED_SESSIONS = 20


def _notes(result: Points) -> list[str]:
    return [
        "; ".join(
            ["only a seeker said this"] * seeker_only
            + [f"conflicts with: {result.points[other]}" for other in others]
        )
        for seeker_only, others in zip(result.seeker_only, result.conflicts, strict=True)
    ]


def _point_lines(result: Points) -> Iterator[str]:
    if result.evidence is None:
        yield from (f"- {point}" for point in result.points)
        return
    details = zip(result.points, result.support, result.evidence, _notes(result), strict=True)
    for point, support, (first, *_), note in details:
        yield f"- {point} ({support} session{'s' * (support > 1)})"
        yield from [f"  ! {note}"] * bool(note)
        yield f'    {", ".join(filter(None, [first.session, first.date]))}: "{first.quote}"'


def _text(result: Points | Summary) -> str:
    if isinstance(result, Summary):
        lines = [f"# {result.id}", result.summary]
    else:
        lines = [f"# {result.topic or result.id}", *(list(_point_lines(result)) or ["(no points)"])]
    return printable("\n".join([*lines, ""]))


def _point_rows(result: Points) -> Iterator[Sequence[object]]:
    """A topic without points has one row too, for corrections to be typed into."""
    if not (result.points and result.evidence):
        yield from ([result.id, result.topic, p, *[""] * 5] for p in result.points or [""])
        return
    details = zip(result.points, result.support, result.evidence, _notes(result), strict=True)
    for point, support, evidence, note in details:
        ids = list(dict.fromkeys(item.session for item in evidence))
        listed = ", ".join(ids[:_LISTED_SESSIONS] + ["..."] * (len(ids) > _LISTED_SESSIONS))
        yield [
            result.id,
            result.topic,
            point,
            support,
            note,
            listed,
            evidence[0].date,
            evidence[0].quote,
        ]


def print_results(
    results: Iterable[Points | Summary], format_: str, file: TextIO, header: bool = True
) -> None:
    """Each as soon as it is ready."""
    for n, result in enumerate(results):
        if format_ != "csv":
            print(json_line(result.to_json()) if format_ == "jsonl" else _text(result), file=file)
        else:
            is_summary = isinstance(result, Summary)
            if n == 0 and header:
                file.write("\ufeff")  # by which Excel knows UTF-8
                write_rows(file, [["id", "summary"] if is_summary else _POINT_COLUMNS])
            rows = (
                [[result.id, result.summary]]
                if isinstance(result, Summary)
                else _point_rows(result)
            )
            write_rows(file, map(printable_cells, rows))
        file.flush()
