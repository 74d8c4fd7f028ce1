"""Microsoft Teams' transcripts and copied chats: a name and a time, and the words below them."""

import re
from collections import Counter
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
_SPACED, _COPIED_CHAT = _LAYOUTS[1:3]
_REACTION = re.compile(r"^(?: (?:like|heart|laugh|surprised|sad|angry) \d+)+[ \t]*$", re.MULTILINE)
_NOTICE = re.compile(r"^.{1,80} (?:started|stopped) transcription[ \t]*$", re.MULTILINE)


def matches(source: Source) -> bool:
    return find_layout(source, _LAYOUTS) is not None


def _is_text(heading: re.Match[str], text: str, first: re.Match[str], is_in_list: bool) -> bool:
    """Of a name that stands once. "Friday 10:30" in a message has the layout of a heading."""
    has_halves = {h["date"][-1].isdigit() for h in (heading, first)}
    return is_in_list or not text.strip() or len(has_halves) > 1


def read(source: Source) -> Iterator[Row]:
    found = list(entries(source, _LAYOUTS))
    uses = Counter(heading["speaker"] for heading, _ in found)
    turns: list[tuple[re.Match[str], list[str]]] = []
    is_in_list = False
    for heading, entry in found:
        text, notices = _NOTICE.subn("", entry)
        if heading.re is _COPIED_CHAT:
            text, reactions = _REACTION.subn("", text)
            notices += reactions
        source.left_out["system notice"] += notices
        is_doubtful = turns and heading.re is _SPACED and uses[heading["speaker"]] == 1
        if is_doubtful and _is_text(heading, text, turns[0][0], is_in_list):
            turns[-1][1].append(heading[0] + text)
            is_in_list = not text.strip()
        else:
            turns.append((heading, [text]))
            is_in_list = False
    messages = (
        Message(collapse(heading["speaker"] or ""), "".join(parts), heading["date"])
        for heading, parts in turns
    )
    yield conversation(source.id, messages, source.name)
