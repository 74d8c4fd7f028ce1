"""What a fitted topic model found, for people to read."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from dialkpg.errors import InputError
from dialkpg.files.writing import read_json, write_json

FOLDER = "topic_model"  # inside a binarized folder
_FILE = "topics.json"


@dataclass(frozen=True)
class LatentTopicReport:
    share: float  # of the training dialogues, those for which this topic is the likeliest
    words: list[str]
    dialogues: list[dict[str, str]]  # the most typical, each with its id and text


def write_report(folder: Path, topics: Sequence[LatentTopicReport]) -> None:
    write_json(folder / _FILE, list(map(asdict, topics)))


def find_report(folder: Path) -> Path | None:
    """In a binarized folder, or in the topic model's folder inside it."""
    return next(filter(Path.is_file, (folder / FOLDER / _FILE, folder / _FILE)), None)


def read_report(folder: Path) -> list[LatentTopicReport]:
    if path := find_report(folder):
        return [LatentTopicReport(**topic) for topic in read_json(path)]
    raise InputError(f"{folder}: no topic model; dialkpg-preprocess --task tidsum fits one")


def format_words(topics: Sequence[Sequence[str]]) -> str:
    """All that a trained model keeps of the report, since it holds no training text."""
    return "\n".join(f"Topic {n}: {', '.join(words)}" for n, words in enumerate(topics, 1))


def format_report(topics: Sequence[LatentTopicReport]) -> str:
    blocks = []
    for number, topic in enumerate(topics, 1):
        lines = [f"Topic {number} ({topic.share:.1%}): {', '.join(topic.words)}"]
        for dialogue in topic.dialogues:
            text = textwrap.shorten(dialogue["text"].replace("\n", " / "), 160, placeholder=" ...")
            lines.append(f"  {dialogue['id']}: {text}")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)
