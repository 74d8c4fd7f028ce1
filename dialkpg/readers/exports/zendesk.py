"""Zendesk's tickets with their comments: the account export, and the API's comments and audits."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile

from dialkpg.readers.bodies import own_words
from dialkpg.readers.dates import in_time_order
from dialkpg.readers.html_text import html_text, plain_text
from dialkpg.readers.rows import Message, Row, conversation
from dialkpg.readers.sources import Source
from dialkpg.readers.tables import is_record
from dialkpg.readers.transcripts import NOTICE_LINE, split_dialogue

_SIDES = frozendict({"end-user": "seeker", "agent": "responder", "admin": "responder"})
_SYSTEM = "-1"  # the author of chat transcripts and of automatic comments


def _is_comment(fields: object) -> bool:
    return isinstance(fields, dict) and "author_id" in fields and "public" in fields


def _is_ticket(row: Row) -> bool:
    return "description" in row and ("requester" in row or "requester_id" in row)


def matches(source: Source) -> bool:
    first = source.first
    if is_record(first) or "dialogue" in first:
        return False
    has_comments = first.is_list("comments") and any(map(_is_comment, first.fields["comments"]))
    is_comment = _is_comment(first.fields) and "audit_id" in first and "ticket_id" not in first
    is_page = first.is_list("audits") or first.is_list("tickets")
    return has_comments or is_comment or is_page or (_is_ticket(first) and "via" in first)


def _users(record: Row) -> dict[str | None, Row]:
    """Side-loaded by the API, or written into the ticket by the export."""
    own = [name for name in ("requester", "submitter", "assignee") if name in record]
    listed = [*record.rows("users", "user"), *record.rows("collaborator", "collaborator")]
    return {user.text("id"): user for user in [*map(record.child, own), *listed]}


def _comments(ticket: Row) -> list[Row]:
    found = ticket.rows("comments", "comment")
    for audit in ticket.rows("audits", "audit"):
        events = audit.rows("events", "event")
        comments = (event for event in events if (event.text("type") or "").endswith("Comment"))
        found += [event.completed(created_at=audit.text("created_at")) for event in comments]
    return found


def _roles(ticket: Row, comments: Sequence[Row]) -> dict[str | None, str]:
    """Only staff can write a private note, and the requester asks even if on the staff."""
    staff = [c.text("author_id") for c in comments if c.fields.get("public") is False]
    assignee, requester = (
        ticket.text(f"{name}_id") or ticket.child(name).text("id")
        for name in ("assignee", "requester")
    )
    roles = dict.fromkeys([*staff, assignee], "responder") | {requester: "seeker"}
    return {id_: role for id_, role in roles.items() if id_}


def _chat(body: str, date: str | None, source: Source) -> Iterator[Message]:
    """A live chat is one comment, of `(10:30:05) Name: text` lines and `*** notices ***`."""
    lines = dropwhile(lambda line: not line.startswith("("), body.splitlines())
    said, notices = NOTICE_LINE.subn("", "\n".join(lines))
    source.left_out["system notice"] += notices
    return (Message(name, text, date) for name, text in split_dialogue(said))


def _messages(ticket: Row, users: Mapping[str | None, Row], source: Source) -> Iterator[Message]:
    roles = _roles(ticket, comments := _comments(ticket))
    for comment in comments:
        author, date = comment.text("author_id"), comment.text("created_at")
        markup, user = comment.lines("html_body"), users.get(author) or Row({}, "")
        body = html_text(markup) if markup else plain_text(comment.lines("plain_body", "body"))
        if comment.fields.get("public") is False:
            source.left_out["private note"] += 1
        elif comment.child("via").text("channel") in ("chat", "chat_transcript") and (
            chat := list(_chat(body, date, source))
        ):
            yield from chat
        elif author == _SYSTEM:
            source.left_out["system notice"] += 1
        else:
            role = _SIDES.get(user.text("role") or "") or roles.get(author)
            role = "seeker" if roles.get(author) == "seeker" else role
            yield Message(user.text("name") or author or "", body, date, role)


def _tickets(source: Source) -> Iterator[tuple[Row, Mapping[str | None, Row]]]:
    if _is_comment(source.first.fields):
        yield Row({"comments": [row.fields for row in source.records()]}, source.name), {}
        return
    for record in source.records():
        users = _users(record)
        whole = Row(record.child("ticket").fields | record.fields, record.place)
        for ticket in record.rows("tickets", "ticket") if "tickets" in record else [whole]:
            yield ticket, ChainMap(_users(ticket), users)


def read(source: Source) -> Iterator[Row]:
    for n, (ticket, users) in enumerate(_tickets(source)):
        if "comments" not in ticket and "audits" not in ticket:
            source.left_out["commentless ticket"] += 1
            continue
        messages = in_time_order(list(_messages(ticket, users, source)), ticket.place)
        audit = next(iter(ticket.rows("audits", "audit")), ticket)
        id_ = ticket.text("id") or audit.text("ticket_id") or (None if n else source.id)
        record = conversation(id_, own_words(messages, source.left_out), ticket.place)
        if record.fields["turns"]:
            yield record
