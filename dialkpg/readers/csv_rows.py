"""CSV and TSV as rows, as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dialkpg.errors import InputError
from dialkpg.readers.rows import Row

HEADER_SEARCH_ROWS = 20
_LONGEST_HEADER = 20_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Header(NamedTuple):
    line: int  # counted from 0
    separator: str
    known: int  # how many known columns it names


def lines_of(text: str, skipped: int = 0) -> Iterator[str]:
    """One at a time, with their endings."""
    return (line[0] for line in islice(_LINE.finditer(text), skipped, None))


def find_header(text: str, is_column: Callable[[str], bool]) -> Header | None:
    """The first line to name the most known columns: a title can be the one word "Dialogue".

    It does not begin as a transcript's line does.
    """
    headers = [
        (known, sum(bool(cell.strip()) for cell in cells) > 1, -index, separator)
        for index, line in enumerate(islice(lines_of(text), HEADER_SEARCH_ROWS))
        for separator in ",;\t|"
        for cells in csv.reader([line[:_LONGEST_HEADER].rstrip("\r\n")], delimiter=separator)
        if (known := len(set(filter(is_column, cells)))) and ": " not in cells[0]
    ]
    if not headers:
        return None
    known, _, index, separator = max(headers, key=lambda found: found[:3])
    return Header(-index, separator, known)


def _has_a_row_a_line(text: str, header: Header) -> bool:
    tabs = {line.count("\t") for line in lines_of(text, header.line) if line.strip()}
    return len(tabs) == 1 and tabs != {0}


def _tab_separated(line: str) -> list[str]:
    """Most programs write TSV without quoting, so a cell may begin with a quotation mark."""
    return [
        cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', cell) else cell
        for cell in line.rstrip("\r\n").split("\t")
    ]


def _cells(text: str, name: str, header: Header) -> Iterator[tuple[Sequence[str], str]]:
    lines, line = lines_of(text, header.line), header.line + 1
    if header.separator == "\t" and _has_a_row_a_line(text, header):
        yield from ((_tab_separated(row), f"{name}, line {n}") for n, row in enumerate(lines, line))
        return
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(lines, delimiter=header.separator, strict=True)
    try:
        for cells in reader:
            yield cells, f"{name}, line {line}"
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: not valid CSV ({error})") from None


def grid_rows(grid: Iterable[tuple[Sequence[str], str]], advice: str) -> Iterator[Row]:
    """Of cells and their places, the header's first. `advice` is for a row that does not fit."""
    rest = iter(grid)
    cells, place = next(rest)
    header = [cell.strip().lower() for cell in cells]
    while not header[-1]:
        header.pop()
    if repeated := [column for column in header if column and header.count(column) > 1]:
        raise InputError(f"{place}: two columns are named '{repeated[0]}'")
    for cells, place in rest:
        if not "".join(cells).strip():
            continue
        if len(cells) < len(header) or "".join(cells[len(header) :]).strip():
            raise InputError(f"{place}: {len(cells)} cells under {len(header)} columns; {advice}")
        row = {column: cell for column, cell in zip(header, cells, strict=False) if column}
        if len(row) == 1 or any(cell.strip().lower() != column for column, cell in row.items()):
            yield Row(row, place)  # the header recurs where exports were joined


def csv_rows(text: str, name: str, header: Header) -> Iterator[Row]:
    advice = f"put quotes around text that holds {header.separator!r} or a line break"
    return grid_rows(_cells(text, name, header), advice)
