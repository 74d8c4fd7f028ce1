"""Intercom's conversations, as its API gives them one by one or in a list."""

from collections.abc import Iterator

from dialkpg.readers.bodies import own_words
from dialkpg.readers.dates import in_time_order, iso_date
from dialkpg.readers.html_text import plain_text
from dialkpg.readers.rows import Message, Row, conversation
from dialkpg.readers.sources import Source

_SIDES = frozendict(
    dict.fromkeys(("user", "lead", "contact"), "seeker")
    | dict.fromkeys(("admin", "bot", "team"), "responder")
)


def matches(source: Source) -> bool:
    first = source.first
    kind = first.fields.get("type")
    is_one = kind == "conversation" and isinstance(first.fields.get("source"), dict)
    return is_one or kind == "conversation.list" or "conversation_parts" in first


def _parts(record: Row) -> list[Row]:
    """The first message stands apart from the replies."""
    first = record.child("source" if "source" in record else "conversation_message")
    holder = record if record.is_list("conversation_parts") else record.child("conversation_parts")
    replies = holder.rows("conversation_parts", "part")
    return [first.completed(created_at=record.text("created_at")), *replies]


def _messages(record: Row, source: Source) -> Iterator[Message]:
    """A part of any type may have a body: an agent can reply as they assign or close."""
    for part in _parts(record):
        if "note" in (part.text("part_type") or "").split("_"):
            source.left_out["private note"] += 1
        elif part.fields.get("redacted"):
            source.left_out["system notice"] += 1
        elif body := part.lines("body"):
            author, date = part.child("author"), iso_date(part.text("created_at"))
            speaker, role = author.text("name", "id", "type"), _SIDES.get(author.text("type") or "")
            yield Message(speaker or "", plain_text(body), date, role)


def read(source: Source) -> Iterator[Row]:
    for page in source.records():
        is_list = "conversations" in page
        for record in page.rows("conversations", "conversation") if is_list else [page]:
            if "conversation_parts" not in record:
                raise record.error(
                    "no 'conversation_parts', as in Intercom's lists and searches; "
                    "retrieve each conversation by its id to get the replies"
                )
            messages = in_time_order(list(_messages(record, source)), record.place)
            row = conversation(
                record.text("id"), own_words(messages, source.left_out), record.place
            )
            if row.fields["turns"]:
                yield row
