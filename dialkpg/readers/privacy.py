"""Which rows of a table are private notes. A table may say so in several columns."""

import re
from collections.abc import Iterable, Sequence

from dialkpg.readers.columns import Columns, column_key
from dialkpg.readers.rows import Row

_FLAGS = frozendict(
    dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True)
    | dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False)
)
_ENTRY = "(?:note|comment|message|reply)"
_HIDDEN, _SHOWN = "(?:private|internal)", "(?:public|published)"
_COLUMNS = frozendict(
    private=re.compile(rf"{_ENTRY}?(?:is)?{_HIDDEN}{_ENTRY}?(?:only|flag)?"),
    public=re.compile(rf"{_ENTRY}?(?:is)?{_SHOWN}{_ENTRY}?(?:flag)?"),
    type=re.compile(rf"(?:{_ENTRY}|part)?(?:type|visibility)"),
)
_PRIVATE_TYPE = re.compile(rf"note(?:and\w+)?|{_HIDDEN}{_ENTRY}?(?:only)?")
_ABOUT_PRIVACY = re.compile(f"{_HIDDEN}|{_SHOWN}|visib")
_LONGEST_MARK = 40  # characters

type Marks = list[tuple[str, str]]  # `private`, `public` or `type`, and a column that is one


def _mark(row: Row, column: str) -> str:
    return str(row.fields.get(column, ""))[:_LONGEST_MARK].strip().lower()


def flag(row: Row, column: str) -> bool | None:
    """None for an empty cell."""
    if (value := _mark(row, column)) and value not in _FLAGS:
        shown = str(row.fields[column]).strip()[:_LONGEST_MARK]
        raise row.error(
            f"'{column}' must be true or false, not '{shown}'; "
            "rename the column if it means something else"
        )
    return _FLAGS.get(value)


def is_private(row: Row, marks: Marks) -> bool:
    return any(
        _PRIVATE_TYPE.fullmatch(column_key(_mark(row, column)))
        if field == "type"
        else flag(row, column) is (field == "private")
        for field, column in marks
    )


def _doubt(column: str, values: set[str]) -> str | None:
    """What to ask about a column that may mark notes, in words that could mean something else."""
    if values <= {"", *_FLAGS} and _ABOUT_PRIVACY.search(column_key(column)):
        return f"give --column 'private={column}' or --column 'public={column}'"
    if any(_PRIVATE_TYPE.fullmatch(column_key(value)) for value in values):
        return f"give --column 'type={column}'"
    return None


def _varies(column: str, threads: Iterable[Sequence[Row]], speaker: str) -> bool:
    """Within one speaker's rows of a conversation, so that it describes no ticket or person."""
    for rows in threads:
        seen: dict[str, str] = {}
        if any(
            seen.setdefault(_mark(row, speaker), value := _mark(row, column)) != value
            for row in rows
        ):
            return True
    return False


def _check_visibility(rows: Sequence[Row], column: str, values: set[str]) -> None:
    """Beside "public", any other word limits who sees a row."""
    unknown = {
        value
        for value in values
        if value and not _PRIVATE_TYPE.fullmatch(column_key(value)) and "public" not in value
    }
    if unknown and "public" in values:
        row = next(row for row in rows if _mark(row, column) in unknown)
        raise row.error(
            f"is a row whose '{column}' is '{_mark(row, column)}' a private note? "
            "Write 'private' or 'public' there"
        )


def find_marks(threads: Sequence[Sequence[Row]], found: Columns) -> Marks:
    """The columns that mark private notes. One that only may do so is refused."""
    rows = [row for members in threads for row in members]
    marks = [(field, found[field]) for field in _COLUMNS if field in found]
    taken = set(found.values()) - {found.get("type")}
    speaker = found.get("speaker") or found.get("role", "")
    for column in dict.fromkeys(c for row in rows for c in row.fields if c not in taken):
        key, values = column_key(column), {_mark(row, column) for row in rows}
        field = next((field for field, name in _COLUMNS.items() if name.fullmatch(key)), None)
        if key.endswith("visibility"):
            _check_visibility(rows, column, values)
        if column == found.get("type"):
            continue
        if field and (field == "type" or values <= {"", *_FLAGS}):
            marks.append((field, column))
        elif (fix := _doubt(column, values)) and _varies(column, threads, speaker):
            raise rows[0].error(
                f"does '{column}' mark private notes? If so, {fix}; otherwise remove the column"
            )
    return marks
