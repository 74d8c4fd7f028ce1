"""A list of points on one line, as fairseq's logs and plain line files hold it."""

from collections.abc import Iterable

MARKER = "<point>"
SEPARATOR = f" {MARKER} "
_ASKS = " Q: "


def join_points(points: Iterable[str]) -> str:
    """A marker that is part of a point's own text gets a backslash, and so stays text."""
    return SEPARATOR.join(point.replace(MARKER, "\\" + MARKER) for point in points)


def split_points(line: str) -> tuple[str, ...]:
    """The inverse of `join_points`, less any blank points."""
    points = (part.replace("\\" + MARKER, MARKER).strip() for part in line.split(SEPARATOR))
    return tuple(filter(None, points))


def with_question(point: str, question: str) -> str:
    """A point as a model learns to write it: the statement, then the question that it answers."""
    return f"{point}{_ASKS}{question}" if question else point


def split_question(text: str) -> tuple[str, str]:
    """The inverse of `with_question`. The question is empty where there is none."""
    point, asks, question = text.partition(_ASKS)
    return (point, question) if asks else (text, "")
