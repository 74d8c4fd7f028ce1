"""CSV files for people to open in a spreadsheet, in which text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

_FORMULA = re.compile(r"'*\s*[=+\-@]")


def as_text(cell: object) -> object:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def write_rows(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file).writerows(map(as_text, row) for row in rows)


def write_sheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """With a byte-order mark, by which Excel knows UTF-8."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_rows(file, rows)
