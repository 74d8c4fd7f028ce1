"""Both knowledge-point corpora as one, with what keeps a model to what was said on any subject.

python -m preprocess.shipped.points OPENDIAL TOPICDIAL SAMSUM_DIR OUT
"""

import random
import sys
from pathlib import Path

from dialkpg.files.writing import write_json_lines
from dialkpg.readers import parse_sessions, parse_topics, read_rows
from dialkpg.records import Topic
from preprocess.shipped.practical import Writer
from preprocess.shipped.swapping import names_in, swapped

_SWAPPED = 400
_PRACTICAL = 800
_WITHOUT_FACTS = 40
_BETWEEN_FRIENDS = 120


def _topics(split: str, *corpora: Path) -> list[Topic]:
    return [t for c in corpora for t in parse_topics(read_rows(str(c / f"{split}.jsonl")))]


def main(opendial: Path, topicdial: Path, samsum: Path, out: Path) -> None:
    chance = random.Random(1)
    topics = _topics("train", opendial, topicdial)
    names = [name for topic in topics for name in names_in(topic)]
    chats = [c for c in parse_sessions(read_rows(str(samsum / "train.json"))) if c.turns]
    speakers = {turn.speaker for chat in chats for turn in chat.turns}
    writer = Writer(chance, sorted(s for s in speakers if s.isalpha() and s.istitle()))
    named = [topic for topic in topics if names_in(topic)]
    train = [
        *topics,
        *(swapped(topic, names, chance) for topic in chance.sample(named, _SWAPPED)),
        *(writer.topic(f"practical-{n}", with_facts=True) for n in range(_PRACTICAL)),
        *(writer.topic(f"chatter-{n}", with_facts=False) for n in range(_WITHOUT_FACTS)),
        *(Topic(chat.id, None, (chat,), ()) for chat in chance.sample(chats, _BETWEEN_FRIENDS)),
    ]
    out.mkdir(parents=True, exist_ok=True)
    for split, records in {"train": train, "valid": _topics("valid", opendial, topicdial)}.items():
        write_json_lines(out / f"{split}.jsonl", (topic.to_json() for topic in records))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
