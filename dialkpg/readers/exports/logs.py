"""What text exports share: each message begins with a line of a fixed layout."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from dialkpg.readers.sources import Source
from dialkpg.readers.transcripts import is_turn

_TITLE_LINES = 6


def layouts(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(f"^{pattern}", re.MULTILINE) for pattern in patterns)


def find_layout(source: Source, among: Iterable[re.Pattern[str]]) -> re.Pattern[str] | None:
    """The layout of the file's first line. Or one that recurs below a title, which is no chat."""
    found = [
        (lines[0], n, layout)
        for n, layout in enumerate(among)
        if (lines := [i for i, line in enumerate(source.opening) if layout.match(line)])
        and (lines[0] == 0 or len(lines) > 1)
    ]
    if not found:
        return None
    start, _, layout = min(found, key=lambda item: item[:2])
    spoken = [
        i for i, line in enumerate(source.opening) if not layout.match(line) and is_turn(line)
    ]
    is_quoted = len(spoken) > 1 and spoken[0] < start  # by someone in a `Name: text` transcript
    return layout if start <= _TITLE_LINES and not is_quoted else None


def entries(
    source: Source, among: Iterable[re.Pattern[str]]
) -> Iterator[tuple[re.Match[str], str]]:
    """Each message's heading, and the text from there to the next."""
    text, layout = source.transcript(), find_layout(source, among)
    if not layout or not (headings := list(layout.finditer(text))):
        return
    title = text[: headings[0].start()].splitlines()
    source.left_out["title line"] += sum(bool(line.strip()) for line in title)
    for heading, following in pairwise([*headings, None]):
        if heading:
            yield heading, text[heading.end() : following.start() if following else None]
