"""SAMSum and DialogSum, mixed for three stages of training.

python -m preprocess.shipped.summary SAMSUM_DIR DIALOGSUM_DIR OUT
"""

import random
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dialkpg.files.writing import write_json_lines
from dialkpg.readers import parse_sessions, read_rows
from dialkpg.records import Session

_TAG = re.compile(r"#Person\d#")
_RENAMED_SHARE = 0.5  # of those that can be
_ROLE_SHARE = 0.25  # of the renamed
_ROLES = (
    ("Customer", "Agent"),
    ("customer", "agent"),
    ("User", "Assistant"),
    ("user", "assistant"),
    ("Speaker 1", "Speaker 2"),
    ("Caller", "Support"),
)


def renamed(session: Session, names: Sequence[str], chance: random.Random) -> Session:
    """With names for `#Person1#` and the rest, unless the summary calls a speaker otherwise."""
    tags = list(dict.fromkeys(turn.speaker for turn in session.turns))
    if set(tags) != set(_TAG.findall(session.summaries[0])) or chance.random() > _RENAMED_SHARE:
        return session
    as_roles = len(tags) == 2 and chance.random() < _ROLE_SHARE
    chosen = chance.choice(_ROLES) if as_roles else chance.sample(names, len(tags))
    name_of = dict(zip(tags, chosen, strict=True))
    return replace(
        session,
        turns=tuple(replace(turn, speaker=name_of[turn.speaker]) for turn in session.turns),
        summaries=(_TAG.sub(lambda tag: name_of[tag[0]], session.summaries[0]),),
    )


def _read(path: Path) -> list[Session]:
    return parse_sessions(read_rows(str(path)))


def main(samsum: Path, dialogsum: Path, out: Path) -> None:
    chance = random.Random(1)
    chats, talks = _read(samsum / "train.json"), _read(dialogsum / "dialogsum.train.jsonl")
    names = sorted({turn.speaker for chat in chats for turn in chat.turns if turn.speaker})

    def with_names(sessions: Sequence[Session]) -> list[Session]:
        return [renamed(session, names, chance) for session in sessions]

    first = chats + with_names(chance.sample(talks, len(talks) // 2))
    half = chance.sample(chats, len(chats) // 2)
    second, used = half + with_names(talks), set(map(id, half))
    other_half = [chat for chat in chats if id(chat) not in used]
    splits = {
        "train": first,
        "second": second,
        "third": other_half + with_names(chance.sample(talks, len(talks) // 12)),
        "valid": _read(samsum / "val.json") + _read(dialogsum / "dialogsum.dev.jsonl"),
    }
    out.mkdir(parents=True, exist_ok=True)
    for split, sessions in splits.items():
        write_json_lines(out / f"{split}.jsonl", (session.to_json() for session in sessions))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
