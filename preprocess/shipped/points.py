"""The labelled service corpus as records for the `points` model, one session to a topic.

python -m preprocess.shipped.points SERVICE_DIR OUT
"""

import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dialkpg.files.writing import write_json_lines
from dialkpg.records import Topic
from dialkpg.text.content import content_stems
from dialkpg.text.links import ShortLinks
from dialkpg.text.point_lists import with_question
from preprocess.service.corpora import corpus_of
from preprocess.service.labels import Labelled
from preprocess.service.store import load

_SHARE_ALIKE = ("sharc",)  # whose terms could bind the weights
_WHOLE_LINKS = 0.15  # of the records, so that the network's own output can copy a link too
_EXCERPTS = 0.5  # of those that there are
_LONGEST = 4500  # characters of a training session; the pipeline cuts longer ones into parts


def record(item: Labelled, short_links: bool = True) -> Topic:
    """Each turn's `knowledge` is its evidence, and the points are in the order of theirs."""
    session = item.session
    shortened = ShortLinks(turn.text for turn in session.turns).shortened if short_links else str
    spans = sorted({span for point in item.points for span in point.evidence})
    turns = []
    for n, turn in enumerate(session.turns):
        text = shortened(turn.text)
        quotes = (shortened(span.text(session)) for span in spans if span.turn == n)
        turns.append(replace(turn, text=text, knowledge=tuple(q for q in quotes if q in text)))
    ordered = sorted(item.points, key=lambda point: min(point.evidence))
    points = tuple(shortened(with_question(point.text, point.question)) for point in ordered)
    return Topic(session.id, None, (replace(session, turns=tuple(turns), topic=None),), points)


def excerpts(item: Labelled) -> Iterator[Labelled]:
    """A question and its reply as a chat of their own, where the reply's points need no more."""
    turns = item.session.turns
    for n in range(1, len(turns) if len(turns) > 2 else 0):
        points = [p for p in item.points if any(s.turn in (n - 1, n) for s in p.evidence)]
        if not points or (turns[n - 1].role, turns[n].role) != ("seeker", "responder"):
            continue
        said = set(content_stems(f"{turns[n - 1].text} {turns[n].text}"))
        elsewhere = {stem for turn in turns for stem in content_stems(turn.text)} - said
        if all(
            elsewhere.isdisjoint(content_stems(f"{point.text} {point.question}"))
            and all(span.turn in (n - 1, n) for span in point.evidence)
            for point in points
        ):
            moved = (
                replace(p, evidence=tuple(s._replace(turn=s.turn - n + 1) for s in p.evidence))
                for p in points
            )
            session = replace(item.session, id=f"{item.session.id}:{n}", turns=turns[n - 1 : n + 1])
            yield Labelled(session, item.split, tuple(moved))


def main(service: Path, out: Path) -> None:
    chance, labelled = random.Random(1), list(load(service))
    whole = [
        item
        for item in labelled
        if item.split == "train" and corpus_of(item.session) not in _SHARE_ALIKE
    ]
    train = [
        *(item for item in whole if sum(len(t.text) for t in item.session.turns) <= _LONGEST),
        *(part for item in whole for part in excerpts(item) if chance.random() < _EXCERPTS),
    ]
    splits = {
        "train": [record(item, chance.random() > _WHOLE_LINKS) for item in train],
        "valid": [record(item) for item in labelled if item.split == "valid"],
    }
    out.mkdir(parents=True, exist_ok=True)
    for split, topics in splits.items():
        write_json_lines(out / f"{split}.jsonl", (topic.to_json() for topic in topics))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
