"""OpenDialKG's official CSV as sessions with their topic and facts."""

from collections.abc import Iterator

from dialkpg.corpus.grounded import Fact, GroundedSession, unnamed_session
from dialkpg.corpus.relations import statement
from dialkpg.readers import Row
from dialkpg.readers.json_rows import json_rows
from dialkpg.readers.rows import collapse

Triple = tuple[str, str, str]


def _path(action: Row) -> tuple[list[Triple], str]:
    match Row(action.fields.get("metadata"), action.place).fields.get("path"):
        case [_, [_, *_] as triples, str() as rendering]:
            if all(isinstance(t, list) and list(map(type, t)) == [str] * 3 for t in triples):
                return [(collapse(s), r, collapse(o)) for s, r, o in triples], collapse(rendering)
    raise action.error("'metadata.path' must be [score, [[subject, relation, object], ...], text]")


def _facts(triples: list[Triple], rendering: str) -> Iterator[Fact]:
    """One fact per hop. A hop's rendering ends with its object, and the next begins with it."""
    for subject, relation, object_ in triples:
        head, boundary, tail = rendering.partition(f"{object_}. {object_}")
        text, rendering = (head + object_, object_ + tail) if boundary else (head, "")
        if relation.startswith("~"):
            subject, relation, object_ = object_, relation[1:], subject
        if "`" in text or subject not in text or object_ not in text:
            text = statement(subject, relation, object_)
        yield Fact(text, (subject, object_), relation)


def read_session(row: Row) -> GroundedSession:
    """A row's session. Its topic is the start of its first path, if it has a path."""
    turns, facts, topic = [], list[Fact](), None
    for message in json_rows(row.raw_text("messages"), f"{row.place}, Messages"):
        if message.text("type") == "chat":
            turns.append({"speaker": message.text("sender"), "text": message.raw_text("message")})
        elif message.text("action_id") == "kgwalk/choose_path":
            triples, rendering = _path(message)
            topic = topic or triples[0][0]
            facts.extend(_facts(triples, rendering))
    return GroundedSession(unnamed_session(turns, topic, row.place), tuple(facts))
