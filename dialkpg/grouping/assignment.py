"""From sessions to the name of each one's topic."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from dialkpg.grouping.clustering import cluster
from dialkpg.grouping.features import past_greetings, session_vectors
from dialkpg.grouping.naming import Namer
from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.readers import Row, parse_sessions, parse_topics
from dialkpg.readers.conversations import record_id
from dialkpg.readers.rows import name_key
from dialkpg.records import Session, Topic


class _Names:
    """Names that no other topic has, since sessions are gathered by name."""

    def __init__(self, taken: Sequence[str]) -> None:
        self._taken = set(map(name_key, taken))
        self._uses: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        name = wanted
        while name_key(name) in self._taken:
            self._uses[wanted] += 1
            name = f"{wanted} ({self._uses[wanted] + 1})"
        self._taken.add(name_key(name))
        return name


def default_threshold(sessions: int) -> float:
    """Among more sessions, two are more alike by chance: 0.3 up to 100, and 0.45 from 1,000."""
    return min(max(0.3 + 0.15 * math.log10(sessions / 100), 0.3), 0.45)


def assign_topics(
    sessions: Sequence[Session], encoder: SentenceEncoder, threshold: float | None = None
) -> list[str]:
    """Each session's topic: its own, that of the sessions like it, or a new one.

    A session that is like no other gets a topic to itself.
    """
    stated = [session.topic for session in sessions if session.topic]
    if len(stated) == len(sessions):
        return stated
    turns = [list(past_greetings(session)) for session in sessions]
    groups, threshold = defaultdict(list), threshold or default_threshold(len(sessions))
    labels = cluster(session_vectors(turns, encoder), threshold) if len(sessions) > 1 else [0]
    for i, label in enumerate(labels):
        groups[label].append(i)

    namer, names, topics = Namer(turns), _Names(stated), [""] * len(sessions)
    for members in sorted(groups.values(), key=len, reverse=True):
        known = Counter(filter(None, (sessions[i].topic for i in members))).most_common(1)
        name = known[0][0] if known else names.claim(namer([turns[i] for i in members]))
        for i in members:
            topics[i] = sessions[i].topic or name
    return topics


def gather_topics(
    rows: Sequence[Row],
    responders: Sequence[str],
    encoder: SentenceEncoder,
    threshold: float | None,
    prepare: Callable[[Sequence[Session]], Sequence[Session]] = list,
) -> list[Topic]:
    """As `parse_topics`, once each session record that has no topic has been given one.

    Grouping reads the sessions as `prepare` gives them.
    """
    numbered = [
        row if "sessions" in row else row.completed(id=record_id(row) or str(n))
        for n, row in enumerate(rows, 1)
    ]
    loose = [row for row in numbered if "sessions" not in row]
    names = iter(assign_topics(prepare(parse_sessions(loose)), encoder, threshold))
    named = (row if "sessions" in row else row.completed(topic=next(names)) for row in numbered)
    return parse_topics(named, responders)
