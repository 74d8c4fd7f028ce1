"""A chat API's messages with no record around them: a list for each conversation."""

from collections.abc import Iterator

from dialkpg.readers import limits
from dialkpg.readers.columns import is_known
from dialkpg.readers.json_rows import value_rows
from dialkpg.readers.rows import Row
from dialkpg.readers.sources import Source
from dialkpg.readers.tables import conversation_rows

_OWN_FIELDS = frozenset({"role", "content", "name", "id", "from"})


def matches(source: Source) -> bool:
    """Messages with a table's other columns, such as a ticket's id, are a table."""
    fields = source.first.fields.keys()
    is_message = any(
        fields >= pair for pair in ({"role", "content"}, {"role", "parts"}, {"from", "value"})
    )
    is_table = any(is_known(field, {}) for field in fields - _OWN_FIELDS)
    return is_message and not is_table and not source.reading.columns


def _conversations(messages: list[Row], place: str, source: Source) -> list[Row]:
    ids = [id_ for message in messages if (id_ := message.text("id"))]
    if len(set(ids)) < len(ids):  # an id that recurs is a conversation's
        return conversation_rows(messages, {}, source.left_out)
    return [Row({"messages": [message.fields for message in messages]}, place)] if messages else []


def read(source: Source) -> Iterator[Row]:
    single: list[Row] = []
    for value, place in source.values():
        if not isinstance(value, list):
            single.append(Row(value, place))
            if "id" not in single[0]:
                limits.check_conversation(place, turns=len(single))
            continue
        is_nested = bool(value) and all(isinstance(item, list) for item in value)
        for messages in value if is_nested else [value]:
            yield from _conversations(list(value_rows([(messages, place)], place)), place, source)
    yield from _conversations(single, source.name, source)
