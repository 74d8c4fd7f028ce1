"""The committed labels: JSON Lines, a file for each corpus."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from dialkpg.records import Session
from preprocess.service.answers import WRITTEN
from preprocess.service.batches import session_from_json
from preprocess.service.corpora import corpus_of
from preprocess.service.labels import FalseVariant, Labelled, Point, Private, Sentence, Span
from preprocess.service.references import Part, contract, expand
from preprocess.service.selection import frozen

LABELS = Path(__file__).with_name("labelled")


def _to_json(item: Labelled) -> dict[str, Any]:
    written = corpus_of(item.session) == WRITTEN

    def stored(text: str) -> list[Part]:
        return [text] if written else contract(text, item)

    def false(variants: Iterable[FalseVariant]) -> list[dict[str, Any]]:
        return [{"text": stored(v.text), "kind": v.kind, "source": v.source} for v in variants]

    return (item.session.to_json() if written else {"id": item.session.id}) | {
        "points": [
            {"text": stored(p.text), "question": stored(p.question), "evidence": p.evidence}
            for p in item.points
        ],
        "private": [[p.kind, *p.span] for p in item.private],
        "summary": [{"text": stored(s.text), "tag": s.tag, "turns": s.turns} for s in item.summary],
        "false_points": false(item.false_points),
        "false_sentences": false(item.false_sentences),
    }


def _from_json(record: dict[str, Any], session: Session, split: str) -> Labelled:
    def text(label: dict[str, Any], key: str = "text") -> str:
        return expand(label[key], session)

    def false(key: str) -> tuple[FalseVariant, ...]:
        return tuple(FalseVariant(text(v), v["kind"], v["source"]) for v in record[key])

    points = (
        Point(text(p), text(p, "question"), tuple(Span(*span) for span in p["evidence"]))
        for p in record["points"]
    )
    return Labelled(
        session,
        split,
        tuple(points),
        tuple(Private(kind, Span(*span)) for kind, *span in record["private"]),
        tuple(Sentence(text(s), s["tag"], tuple(s["turns"])) for s in record["summary"]),
        false("false_points"),
        false("false_sentences"),
    )


def pack(labelled: Iterable[Labelled], labels: Path = LABELS) -> None:
    labels.mkdir(parents=True, exist_ok=True)
    ordered = sorted(labelled, key=lambda item: item.session.id)
    for corpus, items in groupby(ordered, key=lambda item: corpus_of(item.session)):
        lines = (json.dumps(_to_json(i), ensure_ascii=False, separators=(",", ":")) for i in items)
        (labels / f"{corpus}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")


def load(
    folder: Path, splits: Collection[str] = ("train", "valid"), labels: Path = LABELS
) -> Iterator[Labelled]:
    """The labelled conversations of `splits`, with their text from the corpora in `folder`."""
    for path in sorted(labels.glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            records = {record["id"]: record for record in map(json.loads, file)}
        written = ((session_from_json(record), "train") for record in records.values())
        for session, split in written if path.stem == WRITTEN else frozen(folder, [path.stem]):
            if split in splits and session.id in records:
                yield _from_json(records[session.id], session, split)
