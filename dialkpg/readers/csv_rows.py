"""CSV and TSV as rows, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice

from dialkpg.errors import InputError
from dialkpg.readers.rows import Row

_HEADER_SEARCH_ROWS = 20
_LONGEST_HEADER = 20_000


def find_header(
    text: str, is_column: Callable[[str], bool], least: int = 1
) -> tuple[int, str] | None:
    """The header's line index, past any title, and the separator that it uses.

    It is the first line to name the most known columns: a title can be the one word "Dialogue".
    It names at `least` so many, and does not begin as a transcript's line does.
    """
    headers = [
        (known, sum(bool(cell.strip()) for cell in cells) > 1, -index, separator)
        for index, line in enumerate(islice(io.StringIO(text, newline=""), _HEADER_SEARCH_ROWS))
        for separator in ",;\t|"
        for cells in csv.reader([line[:_LONGEST_HEADER].rstrip("\r\n")], delimiter=separator)
        if (known := len(set(filter(is_column, cells)))) >= least and ": " not in cells[0]
    ]
    if not headers:
        return None
    *_, index, separator = max(headers, key=lambda found: found[:3])
    return -index, separator


def csv_rows(text: str, name: str, header_at: tuple[int, str]) -> Iterator[Row]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = io.StringIO(text, newline="").readlines()
    line = 1
    try:
        skipped, separator = header_at
        reader = csv.reader(lines[skipped:], delimiter=separator, strict=True)
        header = [cell.strip().lower() for cell in next(reader)]
        while not header[-1]:
            header.pop()
        if repeated := [column for column in header if column and header.count(column) > 1]:
            raise InputError(f"{name}, line {skipped + 1}: two columns are named '{repeated[0]}'")
        line = skipped + reader.line_num + 1
        for cells in reader:
            place, line = f"{name}, line {line}", skipped + reader.line_num + 1
            if not "".join(cells).strip():
                continue
            if len(cells) < len(header) or "".join(cells[len(header) :]).strip():
                raise InputError(
                    f"{place}: {len(cells)} cells under {len(header)} columns; "
                    f"put quotes around text that holds {separator!r} or a line break"
                )
            yield Row({k: v for k, v in zip(header, cells, strict=False) if k}, place)
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: not valid CSV ({error})") from None
