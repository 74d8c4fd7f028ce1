"""How much of what is private the masking finds, and how much else it takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dialkpg.knowledge.masking import Private
from preprocess.classifiers.recipe import is_written
from preprocess.service.labels import PRIVATE_KINDS, Labelled
from preprocess.service.spans import nicknames

_RECALL, _PRECISION = "Spans masked", "Masks that are right"
_POINTS, _SPEAKERS = "Points and questions left alone", "Speakers judged rightly"


def _outcomes(item: Labelled, found: Private, doubtful: bool) -> Iterator[tuple[str, bool]]:
    """A span is masked if all its letters and digits are. A mask is right if it touches a span."""
    session = item.session
    automatic = {name.lower() for name in nicknames(session)}
    masks = [found.spans_in(turn.text, doubtful) for turn in session.turns]
    masked = {(n, i) for n, spans in enumerate(masks) for s in spans for i in range(*s[:2])}
    marked = {(p.span.turn, i) for p in item.private for i in range(p.span.start, p.span.end)}
    for mark in item.private:
        (turn, start, _), text = mark.span, mark.span.text(session)
        is_masked = all((turn, i) in masked for i, c in enumerate(text, start) if c.isalnum())
        source = "written" if is_written(item) else "real"
        rows = ["IRC speakers"] if text.lower() in automatic else [mark.kind, source, "the rest"]
        yield from ((f"{_RECALL}: {row}", is_masked) for row in ("all", *rows))
    for turn, spans in enumerate(masks):
        for start, end, _ in spans:
            is_right = any((turn, i) in marked for i in range(start, end))
            yield f"{_PRECISION}: all", is_right
            if session.turns[turn].text[start:end].lower() not in automatic:
                yield f"{_PRECISION}: the rest", is_right
    for point in item.points:
        yield _POINTS, not any(found.occurs_in(t, doubtful) for t in (point.text, point.question))
    if not is_written(item):
        for speaker in {turn.speaker for turn in session.turns}:
            yield _SPEAKERS, (speaker in found.people) == (speaker.lower() in automatic)


def _column(items: Sequence[Labelled], found: Sequence[Private], doubtful: bool) -> dict[str, str]:
    outcomes = defaultdict(list)
    for item, private in zip(items, found, strict=True):
        for row, is_right in _outcomes(item, private, doubtful):
            outcomes[row].append(is_right)
    return {row: f"{sum(o)} of {len(o)}, {sum(o) / len(o):.1%}" for row, o in outcomes.items()}


def report(items: Sequence[Labelled], found: Sequence[Private]) -> str:
    """A Markdown table. "The rest" leaves out the nicknames of an IRC thread's own speakers."""
    wide, narrow = (_column(items, found, doubtful) for doubtful in (True, False))
    groups = ("all", "IRC speakers", "the rest", "real", "written", *PRIVATE_KINDS)
    rows = [f"{measure}: {group}" for measure in (_RECALL, _PRECISION) for group in groups]
    lines = ["| Measure | With doubtful strings | Without |", "|---|---|---|"]
    for row in (*rows, _POINTS, _SPEAKERS):
        if row in wide:
            lines.append(f"| {row} | {wide[row]} | {narrow.get(row, '')} |")
    return "\n".join(lines)
