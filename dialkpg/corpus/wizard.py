"""The official formats of Wizard of Wikipedia, and of FaithDial, which edits it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dialkpg.corpus.grounded import GroundedSession, unnamed_session
from dialkpg.readers import Row

_NO_KNOWLEDGE = "no_passages_used"


def _wizard_turn(turn: Row) -> dict[str, Any]:
    speaker = turn.raw_text("speaker").rpartition("_")[2]  # "0_Wizard"
    checked = Row(turn.fields.get("checked_sentence", {}), f"{turn.place}, checked_sentence")
    knowledge = [text for name in checked.fields if (text := checked.text(name)) != _NO_KNOWLEDGE]
    return {
        "speaker": speaker,
        "text": turn.raw_text("text"),
        "knowledge": [*filter(None, knowledge)],
    }


def read_wizard(row: Row) -> GroundedSession:
    turns = list(map(_wizard_turn, row.rows("dialog", "turn")))
    return GroundedSession.of(unnamed_session(turns, row.text("chosen_topic"), row.place))


def _history(reply: Row) -> list[Any]:
    if not isinstance(history := reply.fields.get("history"), list):
        raise reply.error("'history' must be a list of utterances")
    return history


def _faithdial_session(replies: Sequence[Row]) -> GroundedSession:
    """Each reply repeats the history before it, so the last one has the whole session."""
    last = max(replies, key=lambda reply: len(_history(reply)))
    texts = [*_history(last), last.raw_text("response")]
    knowledge = {len(_history(reply)): reply.texts("knowledge") for reply in replies}
    turns = [
        {
            "speaker": "Wizard" if (len(texts) - n) % 2 else "Apprentice",
            "text": text,
            "knowledge": [k for k in knowledge.get(n, ()) if k != _NO_KNOWLEDGE],
        }
        for n, text in enumerate(texts)
    ]
    earlier = [text for reply in replies for text in reply.texts("original_response")]
    return GroundedSession.of(unnamed_session(turns, None, last.place), earlier)


def read_faithdial(rows: Iterable[Row]) -> Iterator[GroundedSession]:
    """A row for each session, or Hugging Face's row for each reply."""
    replies = defaultdict(list)
    for row in rows:
        if "utterances" not in row:
            replies[row.raw_text("dialog_idx")].append(row)
        elif found := row.rows("utterances", "utterance"):
            yield _faithdial_session(found)
        else:
            raise row.error("'utterances' is empty")
    yield from map(_faithdial_session, replies.values())
