"""Conversations as running text: `Name: text` lines, and WebVTT's cues."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from dialkpg.readers.rows import collapse

# The colon of a time (10:30) or a link (https://) does not end a speaker's name.
_TIME = r"[\[(]\d{1,2}:\d\d(?::\d\d)?(?: ?[APap][Mm])?[\])]"  # [10:30], before or after the name
_SPEAKER_LINE = re.compile(
    rf"(?:{_TIME} ?)?([^:]{{1,60}}?) ?(?:{_TIME})?(?<!\d(?=:\d)):(?!//) ?(.*)"
)
_LONGEST_NAME = 3  # words, for a speaker with one turn
_TITLE_LINES = 3
_FILLED_LINE = re.compile(r"\S[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*")  # as `splitlines` ends one
_LONGEST_OPENING = 1000  # characters of a line, among which its speaker is sought
_TIMING = re.compile(r"\s*((?:\d+:)?\d\d:\d\d)[.,]\d+\s+-->")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")

Line = dict[str, str]


def split_dialogue(dialogue: str) -> list[tuple[str, str]]:
    """`Name: text` lines as pairs. A line with no name continues the turn above it.

    So does a wrapped line that happens to hold a colon, told by a "name" that looks like none.
    """
    lines = [(line, _SPEAKER_LINE.fullmatch(line)) for line in map(collapse, dialogue.splitlines())]
    uses = Counter(match[1] for _, match in lines if match)
    turns: list[tuple[str, list[str]]] = []

    def is_name(label: str) -> bool:
        if uses[label] > 1 or not turns:
            return True
        is_phrase = " " in label and label[0].islower() and turns[0][0][:1].isupper()
        return len(label.split()) <= _LONGEST_NAME and not is_phrase

    for line, match in lines:
        if match and is_name(match[1]):
            turns.append((match[1], [match[2]]))
        elif turns:
            turns[-1][1].append(line)
        elif line:
            turns.append(("", [line]))
    return [(speaker, collapse(" ".join(parts))) for speaker, parts in turns]


def transcript_start(text: str) -> int | None:
    """Where a file's first turn is, past any title; None if it does not begin as a transcript."""
    for line in islice(_FILLED_LINE.finditer(text), _TITLE_LINES + 1):
        match = _SPEAKER_LINE.fullmatch(collapse(line[0][:_LONGEST_OPENING]))
        if match and not re.search(r"[;|]|\S,\S", match[1]):
            return line.start()
    return None


def transcript_turns(text: str) -> list[Line]:
    return [{"speaker": speaker, "text": said} for speaker, said in split_dialogue(text)]


def _cues(text: str) -> Iterator[tuple[str, str]]:
    """Each cue's start and its text. Blocks without a timing are headers, notes or styles."""
    for _, run in groupby(text.splitlines(), lambda line: bool(line.strip())):
        block = list(run)
        for n, line in enumerate(block[:2]):
            if timing := _TIMING.match(line):
                yield timing[1], "\n".join(block[n + 1 :])


def _plain(markup: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", "", markup))


def webvtt_turns(text: str) -> list[Line]:
    """A speaker is a voice tag or a `Name:` label. Their consecutive cues are one turn."""
    spoken: list[tuple[str, str, str]] = []
    for start, cue in _cues(text):
        untagged, *voiced = _VOICE.split(cue)
        tagged = zip(map(_plain, voiced[::2]), map(_plain, voiced[1::2]), strict=True)
        for speaker, said in [*split_dialogue(_plain(untagged)), *tagged]:
            spoken.append((speaker or (spoken[-1][0] if spoken else ""), start, said))
    runs = ((speaker, list(run)) for speaker, run in groupby(spoken, lambda cue: cue[0]))
    return [
        {"speaker": speaker, "date": run[0][1], "text": " ".join(said for *_, said in run)}
        for speaker, run in runs
    ]
