"""Masking for one run: each session's private details are found once, and used by every step."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dialkpg.knowledge.masking import Masker
from dialkpg.knowledge.private import Private
from dialkpg.records import Session, Topic, Turn

_MASK = re.compile(r"\[\w+\]")


class Privacy:
    """Without a masker, everything stays as it was said."""

    def __init__(self, masker: Masker | None) -> None:
        self._masker = masker
        self._found: dict[tuple[Turn, ...], Private] = {}

    def details(self, sessions: Sequence[Session]) -> list[Private] | None:
        if self._masker is None:
            return None
        new = {session.turns: session for session in sessions if session.turns not in self._found}
        self._found.update(zip(new, self._masker.find(list(new.values())), strict=True))
        return [self._found[session.turns] for session in sessions]

    def masked(self, sessions: Sequence[Session]) -> Sequence[Session]:
        if (details := self.details(sessions)) is None:
            return sessions
        return [private.masked(s) for private, s in zip(details, sessions, strict=True)]

    def for_grouping(self, sessions: Sequence[Session]) -> list[Session]:
        """With commas for the masks, which must neither join sessions nor name a topic."""
        if (details := self.details(sessions)) is None:
            return list(sessions)

        def blanked(turn: Turn, private: Private) -> Turn:
            return replace(turn, text=_MASK.sub(",", private.mask(turn.text, doubtful=False)))

        pairs = zip(sessions, details, strict=True)
        return [replace(s, turns=tuple(blanked(t, own) for t in s.turns)) for s, own in pairs]

    def with_masked_names(self, topics: Sequence[Topic]) -> list[Topic]:
        """A name that the input gave may hold a detail too. So may an id that is that name."""
        self.details([session for topic in topics for session in topic.sessions])  # in full batches
        named = []
        for topic in topics:
            name = topic.topic
            for private in self.details(topic.sessions) or ():
                name = name and private.mask(name, doubtful=False)
            id_ = name if name and topic.id == topic.topic else topic.id
            named.append(replace(topic, id=id_, topic=name))
        return named
