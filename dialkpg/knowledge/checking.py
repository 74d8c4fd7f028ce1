"""A topic's points: those that were said, each once, the best supported first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dialkpg.claims import Claim
from dialkpg.duplicates import Matcher, conflicts
from dialkpg.knowledge.evidence import Supporter
from dialkpg.knowledge.personal import PersonalDetails
from dialkpg.knowledge.sentences import Sentence, sentences_of
from dialkpg.knowledge.statements import Statement, is_chatter, statements
from dialkpg.records import Evidence, Points, Topic

_COVERED = 0.6  # of a statement's telling words, by the model's points that cite it


@dataclass(frozen=True)
class Proposal:
    """A model's point, and the sessions that it read for it."""

    text: str
    sessions: Sequence[int]


def _supported(
    proposals: Iterable[Proposal], topic: Topic, sentences: Sequence[Sentence]
) -> Iterable[Statement]:
    supporter = Supporter(topic, sentences)
    for proposal in proposals:
        claim = Claim.of(proposal.text)
        is_remark = proposal.text.endswith("?") or (is_chatter(proposal.text) and not claim.names)
        if not is_remark and (found := supporter(claim, proposal.sessions)):
            yield Statement(claim, tuple(found))


def _missed(said: Iterable[Statement], written: Sequence[Statement]) -> Iterable[Statement]:
    """The statements that the model's points leave out, in whole or in a name or number."""
    cited: dict[int, set[str]] = {}
    for point in written:
        for sentence in point.sentences:
            cited.setdefault(id(sentence), set()).update(point.claim.stems, point.claim.numbers)
    for statement in said:
        words = set[str]().union(*(cited.get(id(s), ()) for s in statement.sentences))
        content = statement.claim.content
        is_covered = words and len(content & words) >= _COVERED * len(content)
        if not (is_covered and words.issuperset(statement.claim.numbers)):
            yield statement


def _evidence(group: Iterable[Statement]) -> tuple[Evidence, ...]:
    found = {(s.index, s.turn_index): s for statement in group for s in statement.sentences}
    return tuple(found[place].evidence() for place in sorted(found))


def checked_points(topic: Topic, proposals: Iterable[Proposal], matcher: Matcher) -> Points:
    """The supported `proposals`, and the clear statements that they miss."""
    sentences = list(sentences_of(topic))
    written = list(_supported(proposals, topic, sentences))
    personal = PersonalDetails(sentences)
    candidates = [
        statement
        for statement in (*written, *_missed(statements(sentences), written))
        if not personal.are_in(statement.claim.text)
    ]
    facts = []
    for group in matcher.groups([statement.claim for statement in candidates]):
        members = [candidates[i] for i in group]
        facts.append((_best_wording(members), _evidence(members)))
    facts.sort(key=lambda fact: -len({item.index for item in fact[1]}))
    claims = [claim for claim, _ in facts]
    evidence = tuple(found for _, found in facts)
    return Points(topic.id, topic.topic, tuple(c.text for c in claims), evidence, conflicts(claims))


def _best_wording(group: Sequence[Statement]) -> Claim:
    """A responder's before a seeker's, one without a question, the commonest, and the first."""
    uses = Counter(statement.claim.text for statement in group)

    def merit(statement: Statement) -> tuple[bool, bool, int]:
        answered = any(s.turn.role == "responder" for s in statement.sentences)
        return answered, "? " not in statement.claim.text, uses[statement.claim.text]

    return max(group, key=merit).claim
