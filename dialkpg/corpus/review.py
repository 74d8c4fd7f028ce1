"""The review file, in which a person gives a topic to the sessions that alignment could not."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from dialkpg.corpus.grounded import GroundedSession
from dialkpg.files.spreadsheets import from_text, write_sheet
from dialkpg.readers.formats import read_sheet

FILE = "review.csv"


@dataclass(frozen=True)
class Question:
    session: str
    topic: str  # the answer
    candidates: str
    conversation: str

    @staticmethod
    def key(item: GroundedSession) -> str:
        return f"s-{item.digest}"  # a spreadsheet would read some digests as numbers

    @classmethod
    def about(cls, item: GroundedSession, candidates: Sequence[str]) -> Question:
        said = "\n".join(f"{turn.speaker}: {turn.text}" for turn in item.session.turns)
        return cls(cls.key(item), "", " | ".join(candidates), said)


_COLUMNS = [field.name for field in fields(Question)]


def read_answers(path: Path) -> dict[str, Question]:
    """The questions that have an answer, by session."""
    if not path.is_file():
        return {}
    rows = read_sheet(path, _COLUMNS)
    questions = [Question(*(from_text(row.raw_text(c).strip()) for c in _COLUMNS)) for row in rows]
    return {question.session.lower(): question for question in questions if question.topic}


def write_review(path: Path, questions: Iterable[Question]) -> None:
    write_sheet(path, [_COLUMNS, *map(astuple, questions)])
