"""Other names and years in a topic's sessions and points alike, so that recall cannot help."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from dialkpg.records import Topic

_NAME = re.compile(r"\b[A-Z][a-z]+ [A-Z][a-z]+\b")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")


def names_in(topic: Topic) -> list[str]:
    """Names of two words that the points have, and that the sessions never shorten or misspell."""
    said = " ".join(turn.text for turn in topic.turns).lower()
    return [
        name
        for name in dict.fromkeys(_NAME.findall("\n".join(topic.points or ())))
        if 0 < said.count(name.lower()) == max(map(said.count, name.lower().split()))
    ]


def swapped(topic: Topic, names: Sequence[str], chance: random.Random) -> Topic:
    new = {
        name.lower(): f"{chance.choice(names).split()[0]} {chance.choice(names).split()[1]}"
        for name in names_in(topic)
    }
    pattern = re.compile("|".join([*(rf"\b{name}\b" for name in new), _YEAR.pattern]), re.I)
    shift = chance.randint(-30, 10)

    def swap(text: str) -> str:
        return pattern.sub(lambda old: new.get(old[0].lower()) or str(int(old[0]) + shift), text)

    sessions = (
        replace(session, turns=tuple(replace(t, text=swap(t.text)) for t in session.turns))
        for session in topic.sessions
    )
    points = tuple(map(swap, topic.points or ()))
    return Topic(f"{topic.id}-swapped", topic.topic, tuple(sessions), points)
