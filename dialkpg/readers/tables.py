"""Flat tables, with a row for each utterance or each dialogue, as conversation records."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from dialkpg.readers import limits
from dialkpg.readers.bodies import own_words
from dialkpg.readers.chat_messages import message_field, parts_text, said_instead
from dialkpg.readers.columns import Columns, column_key, find_columns
from dialkpg.readers.dates import STAMP, is_newest_first, time_orders
from dialkpg.readers.html_text import html_text, plain_text
from dialkpg.readers.roles import is_machine, stated_role
from dialkpg.readers.rows import Message, Row, conversation
from dialkpg.readers.threads import linked_groups

_RECORD_FIELDS = ("turns", "sessions", "messages", "history", "utterances")
_FLAGS = frozendict(
    dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True)
    | dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False)
)
_PRIVATE_TYPE = re.compile(r"note(?:and\w+)?|(?:private|internal)(?:note|comment|message)?")
_HTML_LINES = re.compile(r"(?:<br ?/?>|</p><p>|</div><div>)[^:<]{1,60}:")
_TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d|\d\d\.\d\d(?:\.\d\d)?$")

type _Thread = tuple[str | None, list[Row]]  # a conversation's id and rows


def is_record(row: Row) -> bool:
    """Whether it holds whole conversations, in our own form or a corpus's."""
    has_list = row.is_list("dialog") or message_field(row) is not None
    return has_list or any(field in row for field in _RECORD_FIELDS)


def _cell(row: Row, found: Columns, field: str) -> str | None:
    return row.text(found[field]) if field in found else None


def _id(row: Row, found: Columns, field: str) -> str | None:
    """Without the ".0" that a column of numbers gets where some of its cells are empty."""
    id_ = _cell(row, found, field) or ""
    if re.fullmatch(r"\d[.,]\d{1,5}E\+\d+", id_):
        raise row.error(
            f"the id '{id_}' has lost digits in a spreadsheet; export it again, with ids as text"
        )
    return re.sub(r"^(\d+)\.0$", r"\1", id_) or None


def _flag(row: Row, found: Columns, field: str) -> bool | None:
    value = str(row.fields.get(found.get(field, ""), "")).strip()
    if value and value.lower() not in _FLAGS:
        raise row.error(
            f"'{found[field]}' must be true or false, not '{value[:40]}'; "
            "rename the column if it means something else"
        )
    return _FLAGS.get(value.lower())


def _omission(row: Row, found: Columns) -> str | None:
    """Why a row is no turn."""
    kind = column_key(str(row.fields.get(found.get("type", ""), "")))
    is_private = _flag(row, found, "public") is False or _flag(row, found, "private")
    if is_private or _PRIVATE_TYPE.fullmatch(kind):
        return "private note"
    return "system notice" if is_machine(_cell(row, found, "role")) else None


def _moment(row: Row, found: Columns) -> tuple[str | None, str]:
    """A row's date as it is written, and the fullest form that the row has of it."""
    date, time = _cell(row, found, "date"), _cell(row, found, "time")
    if not (date and time) or ":" in (day := date.removesuffix(" 00:00:00")):
        return date, date or ""
    if _TIME_OF_DAY.match(time):
        return f"{day} {time}", f"{day} {time if ':' in time else time.replace('.', ':')}"
    return date, time if len(time) > len(date) else date


def _message(row: Row, found: Columns) -> Message:
    column = found["text"]
    text = parts_text(row, column) if row.is_list(column) else row.lines(column)
    text = text or (said_instead(row) if column == "content" else "")
    limits.check_conversation(row.place, characters=len(text))
    role = _cell(row, found, "role") if stated_role(row, found.get("role", "")) else None
    if not role and (inbound := _flag(row, found, "inbound")) is not None:
        role = "seeker" if inbound else "responder"
    knowledge = row.texts(found["knowledge"]) if "knowledge" in found else ()
    speaker, date = _cell(row, found, "speaker") or "", _moment(row, found)[0]
    return Message(speaker, plain_text(text), date, role, knowledge)


def _check_one_conversation(rows: Sequence[Row], found: Columns) -> None:
    """Without an id the table is one conversation, unless another column may tell several apart."""
    for column in dict.fromkeys(c for row in rows for c in row.fields if c not in found.values()):
        looks_like_id = re.search(r"(id|ref|number|no|key)$", column_key(column))
        if looks_like_id and 1 < len({row.text(column) for row in rows}) < len(rows):
            raise rows[0].error(
                f"does '{column}' tell the conversations apart? Name the column that does with "
                "--column id=NAME"
            )


def _by_replies(rows: Sequence[Row], found: Columns) -> list[_Thread] | None:
    """None where no row replies to another."""
    links = [(_id(row, found, "message_id"), _id(row, found, "reply_to")) for row in rows]
    index = {id_: n for n, (id_, _) in enumerate(links) if id_}
    steps = [n - index[parent] for n, (_, parent) in enumerate(links) if parent in index]
    if not steps:
        return None
    direction = -1 if 2 * sum(step < 0 for step in steps) > len(steps) else 1
    groups = linked_groups([id_ for id_ in link if id_ not in (None, "0", "-1")] for link in links)
    threads = []
    for group in groups:
        root = next((n for n in group if links[n][1] not in index), group[0])
        threads.append((links[root][0], [rows[n] for n in group[::direction]]))
    return threads


def _threads(rows: Sequence[Row], found: Columns) -> list[_Thread]:
    ids = [_id(row, found, "id") for row in rows]
    if column_key(found.get("id", "id")) == "id" and len(set(ids)) == len(rows) > 1:
        ids = [None] * len(rows)  # it numbers the messages
    if not any(ids):
        if "message_id" in found and (threads := _by_replies(rows, found)):
            return threads
        _check_one_conversation(rows, found)
    groups: dict[str | None, list[Row]] = {}
    current = None
    for id_, row in zip(ids, rows, strict=True):
        current = id_ or current  # a blank cell continues the one above
        groups.setdefault(current, []).append(row)
    return list(groups.items())


def _check_direction(rows: Sequence[Row], found: Columns) -> None:
    """Times under a name that is not known may show that a conversation is listed backwards."""
    for column in (c for c in rows[0].fields if c not in found.values()):
        cells = [str(row.fields.get(column)) for row in rows]
        if all(re.fullmatch(STAMP, cell) for cell in cells) and is_newest_first(cells):
            raise rows[0].error(
                f"by '{column}', the newest turn is listed first; if that is when the turns were "
                f"said, give --column 'date={column}', and otherwise remove the column"
            )


def without_system(messages: Sequence[Message], left_out: Counter[str]) -> Sequence[Message]:
    """Beside two other speakers, "System" gives notices. Beside one, it is the responder."""
    others = [message for message in messages if message.speaker.lower() != "system"]
    if len({message.speaker for message in others}) < 2:
        return messages
    left_out["system notice"] += len(messages) - len(others)
    return others


def _gather(rows: Sequence[Row], found: Columns, left_out: Counter[str]) -> Iterator[Row]:
    if len(rows) > 1 and not any(row.fields.get(found["text"]) for row in rows):
        raise rows[0].error(
            f"'{found['text']}' is empty throughout; choose with --column text=NAME"
        )
    threads = _threads(rows, found)
    if "date" not in found:
        _check_direction(max((members for _, members in threads), key=len), found)
    orders = time_orders([(t[0].place, [_moment(row, found)[1] for row in t]) for _, t in threads])
    for (id_, members), order in zip(threads, orders, strict=True):
        ordered, messages = [members[n] for n in order], []
        for row in ordered:
            if omission := _omission(row, found):
                left_out[omission] += 1
            else:
                messages.append(_message(row, found))
        shared = {
            field: next(filter(None, (row.fields.get(found[field]) for row in ordered)), None)
            for field in ("topic", "summary", "points")
            if field in found
        }
        said = own_words(without_system(messages, left_out), left_out)
        if (record := conversation(id_, said, members[0].place, **shared)).fields["turns"]:
            yield record


def _dialogue_row(row: Row, found: Columns) -> Row:
    fields = row.fields | {field: row.fields.get(column) for field, column in found.items()}
    if isinstance(text := fields["dialogue"], str) and _HTML_LINES.search(text):
        fields["dialogue"] = html_text(text) if "\n" not in text.strip() else text
    return Row(fields, row.place)


def conversation_rows(rows: Iterable[Row], named: Columns, left_out: Counter[str]) -> list[Row]:
    """Rows that are records already, or hold no conversation, pass as they are."""
    rest = iter(rows)
    table = list(islice(rest, limits.CONVERSATION_TURNS + 1))
    if not table or is_record(table[0]):
        return [*table, *rest]
    found = find_columns(table, named)
    if len(table) > limits.CONVERSATION_TURNS:
        if found and "dialogue" not in found:  # one endless conversation: read no further
            longest = max((members for _, members in _threads(table, found)), key=len)
            limits.check_conversation(longest[-1].place, turns=len(longest))
        table.extend(rest)
        found = find_columns(table, named)
    if found and "dialogue" not in found:
        return list(_gather(table, found, left_out))
    return [_dialogue_row(row, found) for row in table] if found else table
