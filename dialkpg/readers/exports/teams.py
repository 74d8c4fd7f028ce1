"""Microsoft Teams' transcripts and copied chats: a name and a time, and the words below them."""

import re
from collections.abc import Iterator

from dialkpg.readers.dates import CLOCK
from dialkpg.readers.exports.logs import entries, find_layout, layouts
from dialkpg.readers.rows import Message, Row, collapse, conversation
from dialkpg.readers.sources import Source

_NAME = r"(?P<speaker>[^\s:\[][^:\t\n]{0,79}?)"
_CAPITALIZED = r"(?P<speaker>[^\W\da-z][\w'’.-]{0,30},?(?: [^\Wa-z][\w'’.-]{0,30}){0,3})"
_OFFSET = r"\d{1,2}:\d{1,2}:\d{1,2}"
_LAYOUTS = layouts(
    rf" ?{_NAME}(?: {{2,8}}|\t)(?P<date>{CLOCK})[ \t]*$",
    rf"{_CAPITALIZED} (?P<date>{CLOCK})[ \t]*$",
    rf"\[(?P<date>(?:[\w/.-]{{1,10}},? )?{CLOCK})\] {_CAPITALIZED}[ \t]*$",
    # Before 2023, a transcript had a line of times above each name.
    rf"(?P<date>{_OFFSET})\.\d+ --> {_OFFSET}\.\d+[ \t]*(?:\n{_NAME}[ \t]*)?$",
)
_NOTICE = re.compile(r"^.{1,80} (?:started|stopped) transcription[ \t]*$", re.MULTILINE)


def matches(source: Source) -> bool:
    return find_layout(source, _LAYOUTS) is not None


def read(source: Source) -> Iterator[Row]:
    messages = []
    for heading, entry in entries(source, _LAYOUTS):
        text, notices = _NOTICE.subn("", entry)
        source.left_out["system notice"] += notices
        messages.append(Message(collapse(heading["speaker"] or ""), text, heading["date"]))
    yield conversation(source.id, messages, source.name)
