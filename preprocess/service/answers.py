"""Reads the plain-text answers that GUIDE.md describes. Their turns are counted from 1."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dialkpg.records import Session, Turn
from dialkpg.text.links import LINK
from preprocess.service.batches import read_batch
from preprocess.service.checks import problems_of
from preprocess.service.labels import (
    ERROR_KINDS,
    PRIVATE_KINDS,
    SUMMARY_TAGS,
    FalseVariant,
    Labelled,
    Point,
    Private,
    Sentence,
    Span,
)
from preprocess.service.spans import excerpt, find, nicknames, whole

WRITTEN = "written"

Line = tuple[int, str]  # its number in the file, and its text

_EVIDENCE = re.compile(r"(\d+)(?:-(\d+)|\s*\{(.+?)\}(?=[\s,]|$))?")
_LINK_REFERENCE = re.compile(r"\{L(\d+)(?:\.(\d+))?\}")
_TURN = re.compile(r"(\d+) ([^:]+): (.+)")


def _one_of(word: str, choices: tuple[str, ...]) -> str:
    if word not in choices:
        raise ValueError(f"'{word}' is not one of {', '.join(choices)}")
    return word


def _turn(session: Session, number: int) -> str:
    if not 1 <= number <= len(session.turns):
        raise ValueError(f"there is no turn {number}")
    return session.turns[number - 1].text


def _evidence(session: Session, field: str) -> tuple[Span, ...]:
    if _EVIDENCE.sub("", field).strip(" ,"):
        raise ValueError(f"'{field}' is not evidence such as: 2 4-6 7{{first ... last}}")
    spans = set()
    for first, last, words in _EVIDENCE.findall(field):
        for number in range(int(first), int(last or first) + 1):
            text = _turn(session, number)
            spans.add(Span(number - 1, *(excerpt(text, words) if words else (0, len(text)))))
    if not spans:
        raise ValueError("no turn is given")
    return tuple(sorted(spans))


def _with_links(session: Session, text: str) -> str:
    def link(match: re.Match[str]) -> str:
        links, place = LINK.findall(_turn(session, int(match[1]))), int(match[2] or 1)
        if not 1 <= place <= len(links):
            raise ValueError(f"{match[0]}: turn {match[1]} has {len(links)} links")
        return links[place - 1]

    return _LINK_REFERENCE.sub(link, text)


def _private(session: Session, kind: str, where: str, strings: list[str]) -> Iterator[Private]:
    turns = {span.turn for span in _evidence(session, where)} if where else None
    for string in strings:
        spans = find(session, re.compile(whole(string)))
        spans = [span for span in spans if turns is None or span.turn in turns]
        if not spans and string not in nicknames(session):
            raise ValueError(f"'{string}' is not in the turns' text as whole words, in this case")
        yield from (Private(kind, span) for span in spans)


def _add(item: Labelled, line: str) -> Labelled:
    """`item`, with the label on one line."""
    session = item.session
    head, *fields = (_with_links(session, field.strip()) for field in line.split(" :: "))
    match head.split(), fields:
        case ["K", *where], [question, text]:
            point = Point(text, question, _evidence(session, " ".join(where)))
            return replace(item, points=(*item.points, point))
        case ["P", kind, *where], [_, *_]:
            _one_of(kind, (*PRIVATE_KINDS, "none"))
            found = _private(session, kind, " ".join(where), fields)
            return replace(item, private=(*item.private, *found))
        case ["S", tag, *where], [text]:
            turns = sorted({span.turn for span in _evidence(session, " ".join(where))})
            sentence = Sentence(text, _one_of(tag, SUMMARY_TAGS), tuple(turns))
            return replace(item, summary=(*item.summary, sentence))
        case ["F", source, kind], [text] if re.fullmatch(r"[KS][1-9]\d*", source):
            variant = FalseVariant(text, _one_of(kind, ERROR_KINDS), int(source[1:]) - 1)
            if source[0] == "K":
                return replace(item, false_points=(*item.false_points, variant))
            return replace(item, false_sentences=(*item.false_sentences, variant))
    raise ValueError(
        "expected 'K turns :: question :: point', 'P kind :: string', "
        "'S tag turns :: sentence' or 'F S1 kind :: sentence'"
    )


def _settle_private(item: Labelled) -> Labelled:
    """Adds the speakers' nicknames, applies `P none`, and keeps the longest of overlaps."""
    session = item.session
    cleared = {p.span.text(session).lower() for p in item.private if p.kind == "none"}
    marks = [p for p in item.private if p.kind != "none"]
    for name in nicknames(session):
        if name.lower() not in cleared:
            spans = find(session, re.compile(whole(name), re.IGNORECASE))
            marks += [Private("handle", span) for span in spans]
    kept: list[Private] = []
    for mark in sorted(marks, key=lambda p: p.span.start - p.span.end):
        turn, start, end = mark.span
        if not any(p.span.turn == turn and p.span.start < end and start < p.span.end for p in kept):
            kept.append(mark)
    return replace(item, private=tuple(sorted(kept, key=lambda p: p.span)))


def _written(file: str, heading: str, lines: list[Line]) -> Labelled:
    """A conversation that its labeller wrote. All such are for training."""
    if not (match := re.fullmatch(r"# ([\w-]+) :: (.+)", heading)):
        raise ValueError("expected '# short-name :: the speakers who seek help'")
    seekers = {name.strip() for name in match[2].split(",")}
    turns: list[Turn] = []
    for _, line in lines:
        said = _TURN.fullmatch(line)
        if not said or int(said[1]) != len(turns) + 1:
            raise ValueError(f"expected '{len(turns) + 1} Speaker: text', not '{line[:30]}'")
        turns.append(Turn(said[2], said[3], "seeker" if said[2] in seekers else "responder"))
    if silent := seekers - {turn.speaker for turn in turns}:
        raise ValueError(f"{min(silent)} never speaks")
    name = f"{WRITTEN}:{file.removeprefix(f'{WRITTEN}-')}-{match[1]}"
    return Labelled(Session(name, tuple(turns)), "train")


def _blocks(text: str) -> list[list[Line]]:
    blocks: list[list[Line]] = []
    for number, raw in enumerate(text.split("\n"), 1):
        if line := " ".join(raw.split()):
            if line.startswith("#") or not blocks:
                blocks.append([])
            blocks[-1].append((number, line))
    return blocks


def read_answers(path: Path, batches: Path) -> tuple[list[Labelled], list[str]]:
    """The conversations that are labelled without fault, and a line for each problem."""
    written = path.name.startswith(WRITTEN)
    batch = [] if written else read_batch(batches / path.name)
    numbered = {str(number): item for number, item in enumerate(batch, 1)}
    labelled, problems, seen = [], [], set()
    for (start, heading), *lines in _blocks(path.read_text(encoding="utf-8")):
        key = heading.lstrip("# ").partition(" ")[0]
        faults: list[Line] = []
        try:
            if key in seen:
                raise ValueError("is answered twice")
            seen.add(key)
            if written:
                item = _written(path.stem, heading, [x for x in lines if x[1][0].isdigit()])
                lines = [x for x in lines if not x[1][0].isdigit()]
            elif heading.startswith("#") and key in numbered:
                item = numbered[key]
            else:
                raise ValueError(f"expected a heading from '# 1' to '# {len(batch)}'")
        except ValueError as error:
            problems.append(f"{path.name}:{start}: #{key} {error}")
            continue
        for number, line in lines:
            try:
                item = _add(item, line)
            except ValueError as error:
                faults.append((number, str(error)))
        item = _settle_private(item)
        faults = faults or [(start, problem) for problem in problems_of(item)]
        problems += [f"{path.name}:{number}: #{key} {fault}" for number, fault in faults]
        if not faults:
            labelled.append(item)
    if missing := [key for key in numbered if key not in seen]:
        problems.append(f"{path.name}: no answer for #{', #'.join(missing)}")
    return labelled, problems
