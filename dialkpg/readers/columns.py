"""Flat tables, with a row for each utterance or each dialogue, as conversation records."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from dialkpg.readers.rows import Row

_THREADS = "conversation session ticket chat dialogue dialog thread call case interaction"
# For each field, the usual names of its column, in tiers: an earlier tier wins over a later one.
_USUAL = {
    "text": ["text message utterance content body messagetext messagebody", "comment msg"],
    "dialogue": ["dialogue dialog transcript", "conversation chat"],
    "speaker": ["speaker author sender from speakername authorname sendername", "name user who"],
    "role": ["role authortype speakertype sendertype authorrole senderrole"],
    "id": [
        " ".join(thread + end for thread in _THREADS.split() for end in ("id", "number", "no")),
        f"convid {_THREADS}",
        "id fname",
    ],
    "date": ["date timestamp datetime createdat sentat", "time created sent"],
    "topic": ["topic"],
    "summary": ["summary"],
    "points": ["points"],
    "knowledge": ["knowledge"],
}
FIELDS = tuple(_USUAL)
_KNOWN = {name for tiers in _USUAL.values() for tier in tiers for name in tier.split()} | {
    "messages"
}
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?")

Columns = Mapping[str, str]  # a field, and the column that the user named for it


def _key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.lower().replace("#", "no"))


def is_known(column: str, named: Columns) -> bool:
    return _key(column) in _KNOWN or _key(column) in map(_key, named.values())


def _named(header: Sequence[str], named: Columns, first: Row) -> dict[str, str]:
    found = {}
    for field, wanted in named.items():
        if not (matches := [column for column in header if _key(column) == _key(wanted)]):
            raise first.error(f"--column {field}={wanted}: the columns are {', '.join(header)}")
        found[field] = matches[0]
    return found


def _assign(
    fields: Sequence[str], header: Sequence[str], found: dict[str, str], first: Row
) -> None:
    """Add to `found` the usual column of each of `fields` that has none yet."""
    for field in (field for field in fields if field not in found):
        free = [column for column in header if column not in found.values()]
        tiers = ([c for c in free if _key(c) in tier.split()] for tier in _USUAL[field])
        matches = next(filter(None, tiers), [])
        if len(matches) > 1 and field != "date":
            raise first.error(
                f"'{matches[0]}' and '{matches[1]}' could both be the {field}; "
                f"choose with --column {field}=NAME"
            )
        if matches:
            found[field] = matches[0]


def _check_one_conversation(rows: Sequence[Row], header: Sequence[str], found: Columns) -> None:
    """Without an id the table is one conversation, unless another column may tell several apart."""
    for column in (c for c in header if c not in found.values()):
        looks_like_id = re.search(r"(id|ref|number|no|key)$", _key(column))
        if looks_like_id and 1 < len({row.text(column) for row in rows}) < len(rows):
            raise rows[0].error(
                f"does '{column}' tell the conversations apart? Name the column that does with "
                "--column id=NAME"
            )


def _conversation(id_: str | None, utterances: list[dict[str, Any]], place: str) -> Row:
    """Exports often list the newest first, so ISO times put the turns in order."""
    if all(_ISO_TIME.fullmatch(str(turn.get("date"))) for turn in utterances):
        utterances.sort(key=lambda turn: turn["date"])
    shared = {
        field: next((turn[field] for turn in utterances if turn.get(field)), None)
        for field in ("topic", "summary", "points")
    }
    return Row({"id": id_, **shared, "turns": utterances}, place)


def _gather(rows: Sequence[Row], header: Sequence[str], found: dict[str, str]) -> list[Row]:
    if len(rows) > 1 and not any(row.fields.get(found["text"]) for row in rows):
        raise rows[0].error(
            f"'{found['text']}' is empty throughout; choose with --column text=NAME"
        )
    ids = [row.text(found["id"]) for row in rows] if "id" in found else []
    if len(set(ids)) == len(rows) > 1 and _key(found["id"]) == "id":  # it numbers the messages
        del found["id"]
    if "id" not in found:
        _check_one_conversation(rows, header, found)
    groups: dict[str | None, list[Row]] = {}
    id_ = None
    for row in rows:
        id_ = row.text(found.get("id", "")) or id_  # a blank cell continues the one above
        groups.setdefault(id_, []).append(row)
    return [
        _conversation(
            id_,
            [{"text": ""} | {f: r.fields[c] for f, c in found.items() if c in r} for r in members],
            members[0].place,
        )
        for id_, members in groups.items()
    ]


def conversation_rows(rows: list[Row], named: Columns) -> list[Row]:
    """Rows that are records already, or hold no conversation, pass as they are."""
    if any(
        field in rows[0] for field in ("turns", "sessions", "messages", "history", "utterances")
    ):
        return rows
    if isinstance(rows[0].fields.get("dialog"), list):
        return rows
    header = list(dict.fromkeys(column for row in rows for column in row.fields))
    found, first = _named(header, named, rows[0]), rows[0]
    # A column called "conversation" holds either its id or its text.
    _assign(
        ["dialogue"],
        [c for c in header if any(":" in str(r.fields.get(c)) for r in rows)],
        found,
        first,
    )
    if "dialogue" not in found:
        _assign(["text"], header, found, first)
        if "text" not in found:
            return rows
        _assign(["speaker", "role"], header, found, first)
        if "speaker" in found or "role" in found:
            _assign([field for field in FIELDS if field != "dialogue"], header, found, first)
            return _gather(rows, header, found)
        if "summary" not in header and not any("\n" in r.raw_text(found["text"]) for r in rows):
            raise first.error("no column says who speaks; name it with --column speaker=NAME")
        found["dialogue"] = found["text"]
    _assign([field for field in ("id", "date") if field not in header], header, found, first)
    return [Row(r.fields | {f: r.fields.get(c) for f, c in found.items()}, r.place) for r in rows]
