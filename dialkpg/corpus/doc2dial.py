"""doc2dial (Feng et al., 2020): service dialogues, each grounded in one document.

The official files (v1.0.1) hold dialogues that refer to spans by id, and the documents with those
spans. A derived session has the spans' text in each turn's `grounding`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dialkpg.corpus.grounded import GroundedSession, unnamed_session
from dialkpg.corpus.groundings import statements
from dialkpg.corpus.splits import split_of
from dialkpg.errors import InputError
from dialkpg.metrics.claims import Said
from dialkpg.readers import Row
from dialkpg.readers.json_rows import json_rows
from dialkpg.text.content import content_stems
lazy from dialkpg.readers.formats import read_text

type Spans = Mapping[str, Mapping[str, str]]  # by document and span id

_VERSION = re.compile(r"#\d+_0$")
_USED = 1 / 3  # of a statement's content words, by the reply and the turn that it answers


def doc2dial_rows(file: str | Path, encoding: str | None) -> list[Row]:
    """A doc2dial file's rows, which `read_rows` would refuse; none for any other file."""
    if not Path(file).is_file():  # a stream can be read only once
        return []
    try:
        first = next(rows := json_rows(*read_text(file, encoding)))
    except InputError, StopIteration:
        return []
    is_session = "dial_id" in first and "doc_id" in first
    return [first, *rows] if is_session or "doc_data" in first or "dial_data" in first else []


def _by_document(row: Row, field: str) -> Iterator[tuple[str, Any]]:
    """An official file's entries, which stand under their domain and then their document."""
    domains = row.fields.get(field, {})
    if not (isinstance(domains, dict) and all(isinstance(d, dict) for d in domains.values())):
        raise row.error(f"'{field}' must hold an object of documents for each domain")
    for documents in domains.values():
        yield from documents.items()


def _spans(rows: Sequence[Row]) -> Spans:
    spans = {}
    for row in rows:
        for name, document in _by_document(row, "doc_data"):
            place = f"{row.place}, document '{name}'"
            own = Row(Row(document, place).fields.get("spans"), f"{place}, spans").fields
            spans[name] = {key: Row(span, place).raw_text("text_sp") for key, span in own.items()}
    return spans


def _grounding(turn: Row, document: str, spans: Spans) -> str:
    if "references" not in turn:
        return turn.text("grounding") or ""
    if document not in spans:
        raise turn.error(f"the document '{document}' is missing; give doc2dial_doc.json too")
    ids = [reference.raw_text("sp_id") for reference in turn.rows("references", "reference")]
    if unknown := [key for key in ids if key not in spans[document]]:
        raise turn.error(f"its document has no span {unknown[0]}")
    return " ".join(spans[document][key] for key in ids)


def _session(row: Row, spans: Spans) -> GroundedSession:
    """Only the agent gives knowledge: what a user's turn refers to is what it asks about."""
    document, before, turns = row.raw_text("doc_id"), "", []
    if "turns" not in row:
        raise row.error("'turns' is missing")
    for turn in row.rows("turns", "turn"):
        speaker, text = turn.raw_text("role"), turn.raw_text("utterance")
        found = statements(_grounding(turn, document, spans)) if speaker == "agent" else []
        said = Said([before, text])
        knowledge = [each for each in found if said.share(content_stems(each)) >= _USED]
        role = "responder" if speaker == "agent" else "seeker"
        turns.append({"speaker": speaker, "role": role, "text": text, "knowledge": knowledge})
        before = text
    session = replace(unnamed_session(turns, document, row.place), id=row.raw_text("dial_id"))
    # Documents of one title are versions of one page, so they share a split.
    return replace(GroundedSession.of(session), split=split_of(_VERSION.sub("", document)))


def read_doc2dial(rows: Sequence[Row]) -> Iterator[GroundedSession]:
    """The rows of all files together, since the documents have a file of their own."""
    spans = _spans(rows)
    for row in rows:
        if "doc_data" not in row and "dial_data" not in row:
            yield _session(row, spans)
        for name, dialogues in _by_document(row, "dial_data"):
            document = Row({"dialogues": dialogues or []}, f"{row.place}, document '{name}'")
            yield from (_session(each, spans) for each in document.rows("dialogues", "dialogue"))
