"""Parquet, whose rows are a table's or records. It needs the `parquet` extra."""

from collections.abc import Iterator
from datetime import datetime

lazy from pyarrow import ArrowException, BufferReader
lazy from pyarrow.parquet import ParquetFile

from dialkpg.errors import InputError
from dialkpg.readers import limits
from dialkpg.readers.rows import Row, collapse
from dialkpg.readers.sources import Source
from dialkpg.readers.tables import conversation_rows

_BATCH_ROWS = 1024


def matches(source: Source) -> bool:
    return source.data.startswith(b"PAR1")


def _as_json(value: object) -> object:
    match value:
        case dict():
            return {key: _as_json(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_as_json, value))
        case None | str() | int() | float():
            return value
        case bytes():  # a recording or a picture
            return None
        case datetime():
            return value.isoformat()
    return str(value)


def _rows(source: Source) -> Iterator[Row]:
    file, size, n = ParquetFile(BufferReader(source.data)), 0, 0
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    limits.check_file(source.name, sum(group.total_byte_size for group in groups), expanded=True)
    for batch in file.iter_batches(_BATCH_ROWS):
        limits.check_file(source.name, size := size + batch.nbytes, expanded=True)
        for fields in batch.to_pylist():
            yield Row(_as_json(fields), f"{source.name}, row {(n := n + 1)}")


def read(source: Source) -> list[Row]:
    try:
        damaged = (ArrowException, OSError)
    except ImportError:
        raise InputError(f"{source.name}: Parquet needs pip install 'dialkpg[parquet]'") from None
    try:
        return conversation_rows(_rows(source), source.reading.columns, source.left_out)
    except damaged as error:
        raise InputError(f"{source.name}: damaged Parquet ({collapse(str(error))})") from None
