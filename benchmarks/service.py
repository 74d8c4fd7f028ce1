"""`dialkpg points` on the labelled service corpus: what can be counted, and a sheet to judge from.

python -m benchmarks.service SERVICE_DIR {valid,test} [dialkpg points flags...]

Each conversation is a topic of its own. Whether a point is reusable, stands alone and was said
takes a reader, who gets `data/benchmarks/service-SPLIT.txt`. No code of the pipeline is used here.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.processes import WORK, run
from dialkpg.files.markdown import markdown
from dialkpg.files.writing import write_json_lines
from preprocess.service.corpora import corpus_of
from preprocess.service.labels import Labelled, Point
from preprocess.service.store import load


def _overlaps(evidence: Sequence[dict[str, Any]], point: Point) -> bool:
    return any(
        item["turn"] == span.turn and item["start"] < span.end and span.start < item["end"]
        for item in evidence
        for span in point.evidence
    )


def counts(item: Labelled, result: dict[str, Any]) -> Counter[str]:
    """A point is on evidence if it cites characters that a labelled point cites."""
    cited = result["evidence"]
    count = Counter(points=len(cited), labelled=len(item.points))
    count["on evidence"] = sum(any(_overlaps(e, p) for p in item.points) for e in cited)
    count["found"] = sum(any(_overlaps(e, p) for e in cited) for p in item.points)
    quotes = {e["turn"]: e for evidence in cited for e in evidence}
    written = " ".join([*result["points"], *result["questions"]]).split()
    for span in (private.span for private in item.private):
        text = span.text(item.session)
        count["leaks"] += f" {text} " in f" {' '.join(w.strip('.,:;!?()') for w in written)} "
        if quote := quotes.get(span.turn):
            is_whole = len(item.session.turns[span.turn].text) <= 300
            if is_whole or quote["start"] <= span.start < quote["end"]:
                count.update({"quoted": 1, "masked": text not in quote["quote"]})
    return count


def _row(name: str, count: Counter[str]) -> list[object]:
    def share(part: str, whole: str) -> str:
        return f"{count[part] / max(count[whole], 1):.1%} of {count[whole]}"

    shares = share("on evidence", "points"), share("found", "labelled"), share("masked", "quoted")
    return [name, *shares, count["leaks"]]


def sheet(item: Labelled, result: dict[str, Any]) -> Iterator[str]:
    yield f"# {item.session.id}"
    yield from (f"{turn.speaker}: {turn.text}" for turn in item.session.turns)
    yield from (f"  LABELLED {n}: {point.text}" for n, point in enumerate(item.points, 1))
    for n, pair in enumerate(zip(result["points"], result["questions"], strict=True), 1):
        yield "  POINT {}: {} | {}".format(n, *pair)


def main(service: str, split: str, *flags: str) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    items = list(load(Path(service), [split]))
    chats, out = WORK / f"service-{split}.jsonl", WORK / f"service-{split}.points.jsonl"
    records = ({"id": i.session.id, "sessions": [i.session.to_json()]} for i in items)
    write_json_lines(chats, records)
    done = run("dialkpg", "points", chats, "--format", "jsonl", "--output", out, *flags)
    pairs = list(zip(items, map(json.loads, out.read_bytes().splitlines()), strict=True))
    totals: dict[str, Counter[str]] = {"all": Counter()}
    for item, result in pairs:
        for name in ("all", corpus_of(item.session)):
            totals.setdefault(name, Counter()).update(counts(item, result))
    header = ["Corpus", "On evidence", "Found", "Masked in quotes", "Details in points"]
    print(markdown([header, *(_row(*pair) for pair in totals.items())]))
    print(f"\n{len(items)} conversations in {done.seconds:.0f} s, at {done.peak_gb:.2f} GB")
    lines = (f"{line}\n" for pair in pairs for line in sheet(*pair))
    (WORK / f"service-{split}.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
