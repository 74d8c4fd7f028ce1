"""WebVTT and SRT. A speaker is a voice tag or a `Name:` label."""

import html
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

lazy import pysubs2

from dialkpg.errors import InputError
from dialkpg.readers.rows import Message, Row, collapse, conversation
from dialkpg.readers.sources import Source
from dialkpg.readers.transcripts import labelled, speaker_labels

_TIMING = re.compile(r"\s*((?:\d+:)?\d\d:\d\d)[.,]\d+\s*-->")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_TAG = re.compile(r"</?[^\s<>][^<>]*>")
_WORD_TIMING = re.compile(r"<[\d:.]+><c>")

type Cue = tuple[str, list[str]]  # its start, and its lines with their markup


def joined(cues: Iterable[Message]) -> Iterator[Message]:
    """A speaker's consecutive cues are one turn, since a sentence may run across them."""
    for _, run in groupby(cues, lambda cue: cue.speaker):
        first, *rest = run
        yield replace(first, text=" ".join([first.text, *(cue.text for cue in rest)]))


def _plain(markup: str) -> str:
    return collapse(html.unescape(_TAG.sub("", markup)))


def _lines(cues: Iterable[Cue]) -> Iterator[Message]:
    """Each line, with the speaker of its voice tag."""
    for start, lines in cues:
        untagged, *voiced = _VOICE.split("\n".join(lines))
        yield from (Message("", _plain(line), start) for line in untagged.split("\n"))
        for voice, said in zip(voiced[::2], voiced[1::2], strict=True):
            yield Message(_plain(voice), _plain(said), start)


def _turns(cues: Iterable[Cue]) -> Iterator[Message]:
    """A line with no speaker is the last one's."""
    lines = [line for line in _lines(cues) if line.text]
    labels = [None if line.speaker else labelled(line.text) for line in lines]
    are_speakers, speaker = speaker_labels(labels, names_only=True), ""
    for line, label, is_speaker in zip(lines, labels, are_speakers, strict=True):
        name, text = label if label and is_speaker else (line.speaker, line.text)
        speaker = name.lstrip("->[ ").rstrip("]") or speaker
        yield Message(speaker, text, line.date)


def is_webvtt(source: Source) -> bool:
    return re.match(r"\s*WEBVTT", source.text) is not None


def _webvtt_cues(source: Source) -> Iterator[Cue]:
    """By the specification, which pysubs2 departs from: it reads notes and cues' ids as text.

    An empty line or the next timing ends a cue. Blocks without a timing are notes or styles.
    """
    cue: Cue | None = None
    lines = [*source.transcript().split("\n"), ""]
    for n, line in enumerate(lines):
        timing = _TIMING.match(line)
        if not timing and re.match(r"\s*\d[\d:.,]*\s*-->", line):
            raise InputError(f"{source.name}, line {n + 1}: write times as 00:01:02.000")
        if cue and (timing or not line):
            is_id = timing and len(cue[1]) > 1 and not cue[1][-2].strip() and cue[1][-1].isdigit()
            yield cue[0], cue[1][:-1] if is_id else cue[1]
            cue = None
        if timing:
            cue = (timing[1], [])
        elif cue:
            cue[1].append(line)
        elif n > 1 and line and not lines[n - 1] and not _TIMING.match(lines[n + 1]):
            source.left_out["block outside a cue"] += not line.startswith(
                ("NOTE", "STYLE", "REGION")
            )


def _without_rolling(cues: Iterable[Cue]) -> Iterator[Cue]:
    """Automatic captions show each line again above the next."""
    last = ""
    for start, lines in cues:
        for line in filter(None, map(_plain, lines)):
            if line != last:
                yield start, [html.escape(last := line)]


def read_webvtt(source: Source) -> Iterator[Row]:
    cues = _webvtt_cues(source)
    if _WORD_TIMING.search(source.text) and not _VOICE.search(source.text):
        cues = _without_rolling(cues)
    yield conversation(source.id, joined(_turns(cues)), source.name)


def is_srt(source: Source) -> bool:
    """A cue's number and its times; or the times alone, with SRT's decimal comma."""
    first, second, *_ = [*source.opening, "", ""]
    if first.strip().isdigit():
        return _TIMING.match(second) is not None
    return "," in first and _TIMING.match(first) is not None


def read_srt(source: Source) -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):  # of a time that a speaker mentions
        # pysubs2 drops a number from each cue's end, as the next one's, so the last gets one too.
        # It takes quadratic time over a run of blank lines.
        text = re.sub(r"\n\s*\n", "\n\n", source.transcript().rstrip()) + "\n\n0"
        events = pysubs2.SSAFile.from_string(text, "srt", keep_html_tags=True)
    cues = (
        (
            "{:02}:{:02}:{:02}".format(*pysubs2.time.ms_to_times(event.start)),
            re.sub(r"\{\\[^{}]*\}", "", event.text).split(r"\N"),
        )
        for event in sorted(events, key=lambda event: event.start)
    )
    yield conversation(source.id, joined(_turns(cues)), source.name)
