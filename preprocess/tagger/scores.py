"""How much of what is private the masking finds, and how much else it takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dialkpg.knowledge.masking import Private
from preprocess.classifiers.recipe import is_written
from preprocess.service.labels import PRIVATE_KINDS, Labelled
from preprocess.service.spans import nicknames

_RECALL, _PRECISION = "Spans masked", "Masks that are right"
_POINTS, _SPEAKERS = "Points and questions left alone", "Speakers judged rightly"


def _outcomes(item: Labelled, found: Private) -> Iterator[tuple[str, bool]]:
    """A span is masked if all its letters and digits are. A mask is right if it touches a span."""
    session = item.session
    automatic = {name.lower() for name in nicknames(session)}
    masked = {(n, i) for n, spans in enumerate(found.spans) for s in spans for i in range(*s[:2])}
    marked = {(p.span.turn, i) for p in item.private for i in range(p.span.start, p.span.end)}
    for mark in item.private:
        (turn, start, _), text = mark.span, mark.span.text(session)
        is_masked = all((turn, i) in masked for i, c in enumerate(text, start) if c.isalnum())
        source = "written" if is_written(item) else "real"
        rows = ["IRC speakers"] if text.lower() in automatic else [mark.kind, source, "the rest"]
        yield from ((f"{_RECALL}: {row}", is_masked) for row in ("all", *rows))
    for turn, spans in enumerate(found.spans):
        for start, end, _ in spans:
            is_right = any((turn, i) in marked for i in range(start, end))
            yield f"{_PRECISION}: all", is_right
            if session.turns[turn].text[start:end].lower() not in automatic:
                yield f"{_PRECISION}: the rest", is_right
    for point in item.points:
        yield _POINTS, not (found.occurs_in(point.text) or found.occurs_in(point.question))
    if not is_written(item):
        for speaker in {turn.speaker for turn in session.turns}:
            yield _SPEAKERS, (speaker in found.people) == (speaker.lower() in automatic)


def report(items: Sequence[Labelled], found: Sequence[Private]) -> str:
    """A Markdown table. "The rest" leaves out the nicknames of an IRC thread's own speakers."""
    outcomes = defaultdict(list)
    for item, private in zip(items, found, strict=True):
        for row, is_right in _outcomes(item, private):
            outcomes[row].append(is_right)
    groups = ("all", "IRC speakers", "the rest", "real", "written", *PRIVATE_KINDS)
    rows = [f"{measure}: {group}" for measure in (_RECALL, _PRECISION) for group in groups]
    lines = ["| Measure | Count | Share |", "|---|---|---|"]
    for row in (row for row in (*rows, _POINTS, _SPEAKERS) if row in outcomes):
        right, count = sum(outcomes[row]), len(outcomes[row])
        lines.append(f"| {row} | {right} of {count} | {right / count:.1%} |")
    return "\n".join(lines)
