"""Mail, in `.eml` files and mbox. A thread is a conversation."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
lazy from email import errors, message_from_bytes, policy
lazy from email.message import MIMEPart
lazy from email.utils import getaddresses

from dialkpg.errors import InputError
from dialkpg.readers import limits
from dialkpg.readers.bodies import split_quoted, without_formulas
from dialkpg.readers.dates import time_orders
from dialkpg.readers.html_text import html_text
from dialkpg.readers.rows import Message, Row, collapse, conversation
from dialkpg.readers.sources import Source, UnknownFormatError, decode
from dialkpg.readers.threads import linked_groups

_MBOX_SEPARATOR = re.compile(rb"^From \S* +\w{3},? [^\n]*\d:\d\d[^\n]*\n", re.MULTILINE)
_HEADERS = re.compile(rb"(?:[!-9;-~]{1,80}:[^\n]*\n(?:[ \t][^\n]*\S[^\n]*\n)*+)++")
_REPLY_PREFIX = re.compile(r"^(?:(?:re|aw|sv|fwd?|wg) ?: *)+", re.IGNORECASE)
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_DEEPEST_QUOTE = 100


@dataclass(frozen=True)
class _Mail:
    message: Message  # with all that it quotes
    id: str | None
    references: tuple[str, ...]
    subject: str
    addresses: frozenset[str]
    place: str


def _bytes(data: bytes) -> bytes:
    """Without what an editor may have added or changed in saving."""
    return re.sub(rb"\r\n?", b"\n", data.removeprefix(_BYTE_ORDER_MARK).lstrip())


def matches(source: Source) -> bool:
    """A transcript may have `From:` and `Subject:` lines too, but no addresses in them."""
    start = _bytes(source.data[:100_000])
    if _MBOX_SEPARATOR.match(start):
        return True
    headers = match[0].lower() if (match := _HEADERS.match(start)) else b""
    has_sender = re.search(rb"(?m)^from:", headers) is not None
    if source.suffix == ".eml" and not has_sender:
        raise UnknownFormatError(f"{source.name}: no 'From:' header; save the mail again as .eml")
    if source.suffix == ".eml" or re.search(rb"(?m)^(?:message-id|mime-version):", headers):
        return has_sender
    return len(set(re.findall(rb"(?m)^(from|to):.*@", headers))) == 2


def _body(part: MIMEPart, source: Source, place: str) -> str:
    """All the text that a mail program shows, which pictures may cut into several parts."""
    if part.is_attachment() or part.get_content_maintype() not in ("multipart", "text"):
        source.left_out["attachment"] += 1
        return ""
    if part.is_multipart():
        texts = (_body(child, source, place) for child in part.iter_parts())
        is_choice = part.get_content_subtype() == "alternative"
        return next(filter(str.strip, texts), "") if is_choice else "\n".join(texts)
    data, charset = part.get_payload(decode=True), part.get_content_charset()
    charset = "windows-1252" if charset == "iso-8859-1" else charset  # as every browser has it
    text = decode(data if isinstance(data, bytes) else b"", place, source.reading.encoding, charset)
    return html_text(text) if part.get_content_subtype() == "html" else text


def _mail(data: bytes, source: Source, place: str) -> _Mail | None:
    mail = message_from_bytes(data, policy=policy.default)
    raw = {name.lower(): collapse(value) for name, value in mail.raw_items()}
    is_automatic = raw.get("auto-submitted", "").lower().startswith("auto-replied")
    if is_automatic or mail.get_content_type() == "multipart/report":
        source.left_out["system notice"] += 1
        return None
    [(name, address), *_] = getaddresses([str(mail.get("from", ""))], strict=False) or [("", "")]
    text = _body(mail, source, place)
    limits.check_conversation(place, characters=len(text))
    links = f"{raw.get('references', '')} {raw.get('in-reply-to', '')}"
    people = getaddresses([raw.get("from", ""), raw.get("to", "")], strict=False)
    return _Mail(
        Message(name or address, text, raw.get("date")),
        raw.get("message-id", "").strip("<>") or None,
        tuple(re.findall(r"<([^<>]+)>", links)),
        collapse(str(mail.get("subject", ""))),
        frozenset(address.lower() for _, address in people),
        place,
    )


def _mails(source: Source) -> Iterator[_Mail | None]:
    data = _bytes(source.data)
    is_mbox = _MBOX_SEPARATOR.match(data)
    for n, item in enumerate(_MBOX_SEPARATOR.split(data)[1:] if is_mbox else [data], 1):
        place = f"{source.name}, message {n}" if is_mbox else source.name
        try:
            yield _mail(
                re.sub(rb"(?m)^>(>*From )", rb"\1", item) if is_mbox else item, source, place
            )
        except (errors.MessageError, IndexError, RecursionError) as error:
            raise InputError(f"{place}: damaged mail ({error})") from None


def _thread_keys(mails: Sequence[_Mail]) -> Iterator[list[Hashable]]:
    """Ids; and for a reply that names none, its subject and the people that it is between."""
    topics = [(_REPLY_PREFIX.sub("", mail.subject).lower(), mail.addresses) for mail in mails]
    unlinked = {
        topic
        for mail, topic in zip(mails, topics, strict=True)
        if _REPLY_PREFIX.match(mail.subject) and not mail.references
    }
    for mail, topic in zip(mails, topics, strict=True):
        yield [*filter(None, [mail.id, topic if topic in unlinked else None]), *mail.references]


def _chain(message: Message, source: Source, is_answered: bool) -> Iterator[Message]:
    """A mail's own words, and then those of the mails that it quotes, newest first."""
    current: Message | None = message
    for _ in range(_DEEPEST_QUOTE):
        if current is None:
            return
        own, quoted = split_quoted(current.text)
        lines = own.splitlines()
        if not quoted and (bare := [line[1:] for line in lines if line.startswith(">")]):
            quoted = Message("", "\n".join(bare))
        own = "\n".join("" if line.startswith(">") else line for line in lines)
        yield replace(current, text=without_formulas(own, current.speaker, source.left_out))
        current = quoted
        if is_answered:
            break
    source.left_out["quoted mail"] += current is not None


def _turns(thread: Sequence[_Mail], source: Source) -> Iterator[Message]:
    """A quoted mail is a turn only if the thread does not have it."""
    ids, said = {mail.id for mail in thread}, set[str]()
    for mail in thread:
        is_answered = bool(mail.references) and mail.references[-1] in ids
        own, *quoted = _chain(mail.message, source, is_answered)
        for message in [*reversed(quoted), own]:
            lines = [collapse(line) for line in [message.text, *message.text.splitlines()]]
            if message is own or not (lines[0] in said or said.issuperset(lines[1:])):
                yield message
            said.update(lines)


def read(*sources: Source) -> Iterator[Row]:
    found = [mail for source in sources for mail in _mails(source) if mail]
    mails = list({(mail.id, mail.message): mail for mail in found}.values())  # Inbox and Sent
    threads = [[mails[n] for n in group] for group in linked_groups(_thread_keys(mails))]
    orders = time_orders([(t[0].place, [m.message.date or "" for m in t]) for t in threads])
    for thread, order in zip(threads, orders, strict=True):
        first, turns = thread[order[0]], _turns([thread[n] for n in order], sources[0])
        id_ = first.id or (sources[0].id if len(threads) == 1 else None)
        if (row := conversation(id_, turns, first.place)).fields["turns"]:
            yield row
