"""The rules of GUIDE.md that a program can check."""

import re
from collections.abc import Iterator, Sequence

from dialkpg.text.links import LINK
from preprocess.service.labels import FalseVariant, Labelled
from preprocess.service.spans import whole

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SHORTEST_LEAK = 3  # characters; a shorter private string matches by chance


def _unsaid(text: str, conversation: str) -> Iterator[str]:
    for link in LINK.findall(text):
        if link not in LINK.findall(conversation):
            yield f"the link {link} is not in the conversation"
    for number in _NUMBER.findall(LINK.sub("", text)):
        if number not in _NUMBER.findall(conversation):
            yield f"the number {number} is not in the conversation; write it as it was said"


def _leaks(text: str, private: set[str]) -> Iterator[str]:
    for string in sorted(private):
        pattern = f"{whole(string)}|{whole(string.title())}"
        if len(string) >= _SHORTEST_LEAK and re.search(pattern, text):
            yield f"holds the private string '{string}'"


def _false(letter: str, variants: Sequence[FalseVariant], true: Sequence[str]) -> Iterator[str]:
    if true and not variants:
        yield f"needs a false variant: 'F {letter}1 kind :: ...'"
    for variant in variants:
        if variant.source >= len(true):
            yield f"F {letter}{variant.source + 1}: there is no such line"
        elif variant.text in true:
            yield f"F {letter}{variant.source + 1}: is the same as a true line"


def problems_of(item: Labelled) -> Iterator[str]:
    session = item.session
    conversation = "\n".join(f"{turn.speaker}: {turn.text}" for turn in session.turns)
    private = {p.span.text(session) for p in item.private}
    secret = {p.span.text(session) for p in item.private if p.kind in ("credential", "card")}
    for number, point in enumerate(item.points, 1):
        both = f"{point.question} {point.text}"
        for problem in (*_unsaid(both, conversation), *_leaks(both, private)):
            yield f"K{number}: {problem}"
        if not point.question.endswith("?"):
            yield f"K{number}: the question comes before the point, and ends in '?'"
    if not 1 <= len(item.summary) <= 4:
        yield f"has {len(item.summary)} summary sentences, not 1 to 4"
    for number, sentence in enumerate(item.summary, 1):
        for problem in (*_unsaid(sentence.text, conversation), *_leaks(sentence.text, secret)):
            yield f"S{number}: {problem}"
    for variants, hidden in (item.false_points, private), (item.false_sentences, secret):
        for variant in variants:
            yield from (f"F: {problem}" for problem in _leaks(variant.text, hidden))
    yield from _false("K", item.false_points, [point.text for point in item.points])
    yield from _false("S", item.false_sentences, [sentence.text for sentence in item.summary])
