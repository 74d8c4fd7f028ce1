"""One self-contained page of results beside their conversations.

The page gets its data as JSON and writes it with `textContent` alone, so text stays text.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from dialkpg.files.writing import replace_file
from dialkpg.pipeline.inference import Generator, TokenWeight
from dialkpg.records import Points, Session, Summary, Topic
from dialkpg.text.content import content_stems
from dialkpg.text.words import word_spans

_SHADES = 4


def _shaded(text: str, spans: Iterable[TokenWeight]) -> list[tuple[str, int]]:
    """`text` in runs, each with its shade."""
    runs, done = [], 0
    for start, end, weight in spans:
        if (shade := round(_SHADES * weight)) and end > (start := max(start, done)):
            runs += [(text[done:start], 0), (text[start:end], shade)]
            done = end
    return [run for run in (*runs, (text[done:], 0)) if run[0]]


def _session(session: Session, salience: Sequence[Iterable[TokenWeight]]) -> dict[str, Any]:
    turns = [
        {"speaker": t.speaker, "role": t.role, "date": t.date, "runs": _shaded(t.text, spans)}
        for t, spans in zip(session.turns, salience, strict=True)
    ]
    return {"id": session.id, "turns": turns}


def _by_use(session: Session, weights: dict[str, float]) -> list[list[TokenWeight]]:
    """Without a salience head, a word weighs what the output that uses it does."""
    return [
        [(a, b, weights.get("".join(content_stems(word)), 0)) for word, a, b in word_spans(t.text)]
        for t in session.turns
    ]


def _topic(topic: Topic, result: Points, generator: Generator | None) -> dict[str, Any]:
    support = result.support or [1] * len(result.points)
    weights = {
        stem: 0.3 + 0.7 * count / support[0]
        for point, count in reversed(list(zip(result.points, support, strict=True)))
        for stem in content_stems(point)
    }
    salience = generator.salience(topic.sessions) if generator else None
    salience = salience or [_by_use(session, weights) for session in topic.sessions]
    places = [[(e.index, e.turn) for e in found] for found in result.evidence or ()]
    return {
        **result.to_json(),
        "title": result.topic or result.id,
        "evidence": places,
        "sessions": list(map(_session, topic.sessions, salience, strict=True)),
    }


def _write(path: Path, title: str, legend: str, records: list[dict[str, Any]]) -> None:
    page, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    data = json.dumps(records, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"style": style, "script": script, "digest": digest, "data": data}
    replace_file(path, Template(page).substitute(parts, title=title, legend=legend))


def write_points_report(
    path: Path, topics: Sequence[Topic], results: Sequence[Points], generator: Generator | None
) -> None:
    records = [_topic(t, r, generator) for t, r in zip(topics, results, strict=True)]
    is_learned = generator and generator.salience([]) is not None
    legend = "the model's salience" if is_learned else "words of the best-supported points"
    _write(path, "Knowledge points", legend, records)


def write_summary_report(
    path: Path, sessions: Sequence[Session], results: Sequence[Summary], generator: Generator | None
) -> None:
    mixes = (generator.topic_mixes(sessions) if generator else None) or [{}] * len(sessions)
    records = []
    for session, result, mix in zip(sessions, results, mixes, strict=True):
        salience = _by_use(session, dict.fromkeys(content_stems(result.summary), 0.5))
        parts = {"title": result.id, "mix": mix, "sessions": [_session(session, salience)]}
        records.append(result.to_json() | parts)
    _write(path, "Summaries", "words of the summary", records)
