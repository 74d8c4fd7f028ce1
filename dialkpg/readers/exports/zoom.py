"""Zoom's saved chats, recordings' chats and saved captions."""

import re
from collections.abc import Iterator

from dialkpg.readers.dates import CLOCK, STAMP
from dialkpg.readers.exports.logs import entries, find_layout, layouts
from dialkpg.readers.exports.subtitles import joined
from dialkpg.readers.rows import Message, Row, collapse, conversation
from dialkpg.readers.sources import Source

_WHEN = rf"(?P<date>{STAMP}|{CLOCK})"
_CAPTIONS, *_CHATS = layouts(
    rf"\[(?P<speaker>[^\[\]\n]{{1,80}})\] {_WHEN}[ \t]*$",
    rf"{_WHEN}[ \t]+From +(?P<speaker>[^\n]{{1,200}}?) ?:(?=\s|$)",
    rf"{_WHEN}\t(?P<speaker>[^\t\n]{{1,80}}):(?:\t|$)",
)
_LAYOUTS = (_CAPTIONS, *_CHATS)
_DIRECT = re.compile(r"\((?:direct message|privately)\)$", re.IGNORECASE)
_REACTION = re.compile(
    r'(?:Reacted to ["“].*["”] with \S+|Removed an? \S+ reaction from ["“].*["”])'
)
_REPLYING = re.compile(r'Replying to ["“].{0,200}?["”]:?[ \t]*$', re.MULTILINE | re.DOTALL)


def matches(source: Source) -> bool:
    return find_layout(source, _LAYOUTS) is not None


def read(source: Source) -> Iterator[Row]:
    messages = []
    for heading, text in entries(source, _LAYOUTS):
        route, text = collapse(heading["speaker"]), text.strip()
        if _DIRECT.search(route):
            source.left_out["direct message"] += 1
        elif _REACTION.fullmatch(collapse(text)):
            source.left_out["system notice"] += 1
        else:
            reply = _REPLYING.match(text)
            speaker = re.sub(r"(.+) (?:to|To) .+", r"\1", route)
            messages.append(Message(speaker, text[reply.end() if reply else 0 :], heading["date"]))
    is_captions = find_layout(source, _LAYOUTS) is _CAPTIONS
    yield conversation(source.id, joined(messages) if is_captions else messages, source.name)
