"""IRC logs, as irssi, WeeChat, HexChat, ZNC and the Ubuntu archive write them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dialkpg.readers.dates import CLOCK, STAMP
from dialkpg.readers.rows import Message, Row, conversation
from dialkpg.readers.sources import Source

_WHEN = rf"(?:\[?(?P<date>{STAMP}|(?:[A-Z][a-z]{{2}} [ \d]\d )?{CLOCK})\]?[ \t]+)"
_NICK = r"[ @+%&~]?(?P<nick>[^\s<>@:/]{1,40})"
_SPACED_NICK = r"[ @+%&~]?(?P<nick>(?:\] |[^\s<>@:/]){1,40})"  # the Ubuntu archive's `<a[1] b>`
_SAID = re.compile(rf"{_WHEN}?<{_SPACED_NICK}>(?:[ \t](?P<text>.*)|$)")
_SAID_IN_COLUMNS = re.compile(rf"(?P<date>{STAMP})\t(?!--|=!=| ?\*){_NICK}\t(?P<text>.*)")
_ACTION = re.compile(rf"(?:{_WHEN}? ?\*|===)[ \t]+(?P<text>{_NICK} .*)")
_EVENT = re.compile(rf"{_WHEN}|(?:===|\*\*\*|-!-|---) ")
# Some clients mark the server's notices as they mark a person's `/me`.
_FROM_SERVER = re.compile(
    r"\S+ +(?:[\[(].{0,40}@|(?:has (?:joined|left|quit|kicked|changed)|is now known as"
    r"|changed the topic|sets (?:mode|ban)|was kicked)\b)"
)
_COLOURS = re.compile(r"\x03(?:\d{1,2}(?:,\d{1,2})?)?|[\x02\x0f\x16\x1d\x1f]")


def _said(line: str) -> re.Match[str] | None:
    return _SAID.fullmatch(line) or _SAID_IN_COLUMNS.fullmatch(line)


def matches(source: Source) -> bool:
    """A log may open with any number of joins."""
    lines = source.opening
    if lines and all(_EVENT.match(line) and not _said(line) for line in lines):
        lines = source.text[:100_000].splitlines()
    said = sum(bool(match and match["text"]) for match in map(_said, lines))
    events = sum(bool(_EVENT.match(line)) for line in lines if not _said(line))
    return said > 0 and 2 * (said + events) > len(lines) and (said > 1 or ": " not in lines[0][:40])


def read(source: Source) -> Iterator[Row]:
    lines = _COLOURS.sub("", source.transcript()).split("\n")
    nicks = {match["nick"] for match in map(_said, lines) if match}
    found: list[tuple[Message, list[str]]] = []
    for line in filter(str.strip, lines):
        match = _said(line)
        if not match and (action := _ACTION.fullmatch(line)) and action["nick"] in nicks:
            match = None if _FROM_SERVER.match(action["text"]) else action
        if match:
            found.append((Message(match["nick"], "", match["date"]), [match["text"] or ""]))
        elif found and not _EVENT.match(line):
            found[-1][1].append(line)
        else:
            source.left_out["system notice"] += 1
    messages = (replace(message, text=" ".join(parts)) for message, parts in found)
    yield conversation(source.id, messages, source.name)
