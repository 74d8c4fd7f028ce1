"""WhatsApp's exported chats, and other logs with a date and a time before each `Name: text`."""

import re
from collections.abc import Iterator

from dialkpg.readers.dates import STAMP, is_newest_first
from dialkpg.readers.exports.logs import entries, find_layout, layouts
from dialkpg.readers.rows import Message, Row, collapse, conversation
from dialkpg.readers.sources import Source

_MARK = "\u200e"  # iOS writes it before its own words
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_DAY = r"\d{1,4}\u200f?[./-] ?\d{1,2}\u200f?[./-] ?\d{1,4}\.?"
# A locale may put words before the time ("klo", "오후") or after it ("p. m.", "nachm.").
_TIME = r"[^\d\n\[\]]{0,12}\d{1,2}[:.]\d\d(?:[:.]\d\d)?[^\d\n\[\]:-]{0,16}?"
_START = "(?P<mark>[\u200e\u200f]*)"
_NAME = r"[^:\n]{1,80}:(?: |$)"
_LAYOUTS = layouts(
    rf"{_START}(?P<date>{_DAY}{_TIME}) [-–] ",  # Android
    rf"{_START}\[(?P<date>{STAMP}|{_DAY}{_TIME}|{_TIME}, {_DAY})\] ",  # iOS, and copied text
    rf"{_START}(?P<date>{STAMP}):?[ \t]+(?={_NAME})",
)
_SPOKEN = re.compile(r"([^:\n]{1,80}):(?:\s|$)")
# What stands for a file, or marks an edit. Android's brackets are the same in every language.
_PLACEHOLDER = re.compile(
    rf"\A<[^<>\n@/= ]+ [^<>\n@/=]+>$|\A<[^\x00-\x7f]+>$"
    rf"|{_MARK}<[^<>\n]*>| <This message was edited>$"
    rf"|\A{_MARK}?[^\n]{{1,100}}\.\w{{2,4}} \((?:file attached|Datei angehängt|archivo adjunto)\)$"
    r"|\A(?:IMG|VID|PTT|AUD|STK|DOC)-\d{8}-WA\d+\.\w* \([^()\n]+\)$"
    r"|\A(?:null|This message was deleted|You deleted this message|Missed \w+ call)\Z",
    re.MULTILINE,
)


def matches(source: Source) -> bool:
    return find_layout(source, _LAYOUTS) is not None


def _is_name(label: str) -> bool:
    """A notice can hold a colon too: `Ann changed the subject to "Help: refunds"`."""
    return len(re.findall('["“”„«»]', label)) % 2 == 0


def _own_words(text: str, has_file: bool) -> str:
    text = _PLACEHOLDER.sub("", text.strip())
    if has_file and _MARK in text:  # a caption, and then "image omitted"
        text = text.rpartition(_MARK)[0]
    return text.partition("\n")[2] if text.startswith(_MARK) else text


def read(source: Source) -> Iterator[Row]:
    messages = []
    for heading, entry in entries(source, _LAYOUTS):
        spoken = _SPOKEN.match(entry)
        if spoken and _is_name(spoken[1]):
            text = _own_words(entry[spoken.end() :], _MARK in heading["mark"])
            fields = (
                collapse(_DIRECTION_MARKS.sub("", f)) for f in (spoken[1], text, heading["date"])
            )
            speaker, text, date = fields
            if text:
                messages.append(Message(speaker, text, date))
                continue
        source.left_out["system notice"] += 1
    if is_newest_first([message.date or "" for message in messages]):
        messages.reverse()
    yield conversation(source.id, messages, source.name)
