"""Excel and OpenDocument workbooks. Each visible sheet with known columns is a table."""

import io
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import chain, islice

lazy from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dialkpg.errors import InputError
from dialkpg.readers.columns import has_words, is_known
from dialkpg.readers.csv_rows import HEADER_SEARCH_ROWS, grid_rows
from dialkpg.readers.rows import Row
from dialkpg.readers.sources import Source, UnknownFormatError, is_zip, open_zip
from dialkpg.readers.tables import conversation_rows, is_record

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # .xls, or a workbook with a password


def matches(source: Source) -> bool:
    if not is_zip(source):
        return source.data.startswith(_COMPOUND_FILE)
    names = set(open_zip(source).namelist())
    if "word/document.xml" in names:
        raise UnknownFormatError(f"{source.name}: a Word document; save it as plain text")
    return not names.isdisjoint({"xl/workbook.xml", "xl/workbook.bin", "content.xml"})


def _shown(cell: object) -> str:
    """A spreadsheet keeps every number as a float, an id included."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)


def _table(
    cells: Iterator[Sequence[object]], place: str, is_column: Callable[[str], bool]
) -> Iterator[Row] | None:
    grid = ((list(map(_shown, row)), f"{place}, row {n}") for n, row in enumerate(cells, 1))
    top = list(islice(grid, HEADER_SEARCH_ROWS))
    known = [len(set(filter(is_column, row))) for row, _ in top]
    if not any(known):
        return None
    return grid_rows(chain(top[known.index(max(known)) :], grid), "give every column a name")


def sheets(source: Source, is_column: Callable[[str], bool]) -> list[Iterator[Row]]:
    """The rows of each sheet that has a header."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        found = []
        for sheet in book.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                source.left_out["hidden sheet"] += 1
            elif sheet.typ == SheetTypeEnum.WorkSheet:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.iter_rows() if cells.height else iter(())
                found.append(_table(rows, f"{source.name}, sheet {sheet.name}", is_column))
                source.left_out["other sheet"] += bool(cells.height and not found[-1])
    except CalamineError as error:
        raise InputError(f"{source.name}: a damaged or locked workbook ({error})") from None
    return list(filter(None, found))


def read(source: Source) -> list[Row]:
    """A sheet of totals or of contacts may stand beside the conversations."""
    named, tables = source.reading.columns, []
    for rows in sheets(source, partial(is_known, named=named)):
        if first := next(rows, None):
            if is_record(first) or has_words(first.fields, named):
                tables.append(conversation_rows(chain([first], rows), named, source.left_out))
            else:
                source.left_out["other sheet"] += 1
    if not tables:
        raise UnknownFormatError(
            f"{source.name}: no sheet has rows under known columns; "
            "name those with --column text=NAME and --column speaker=NAME"
        )
    return list(chain.from_iterable(tables))
