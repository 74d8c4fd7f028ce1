"""A topic's points: those that were said, each once, the best supported first."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dialkpg.knowledge.claims import Claim
from dialkpg.knowledge.duplicates import Matcher, conflicts
from dialkpg.knowledge.evidence import Supporter
from dialkpg.knowledge.personal import PersonalDetails
from dialkpg.knowledge.sentences import Sentence, sentences_of
from dialkpg.knowledge.statements import (
    Statement,
    is_plain_rule,
    is_remark,
    separate_points,
    statements,
)
from dialkpg.readers.roles import is_role
from dialkpg.records import Evidence, Points, Topic, Turn

_FEW_TURNS = 4
_COVERED = 0.6  # of a statement's content words, by the model's points that cite it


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
        for claim in map(Claim.of, separate_points(proposal.text)):
            is_question = re.search(r"\b[a-z]\S*\?$", claim.text)  # a title may end with "?" too
            is_aside = is_question or (is_remark(claim.text) and not claim.names)
            if is_aside or not (found := supporter(claim, proposal.sessions)):
                continue
            # A note names its relation in its own words. In a sentence, a new word may be a slip.
            if claim.text.endswith(".") and supporter.adds_words(claim, found):
                yield from (Statement(sentence.claim, (sentence,)) for sentence in found)
            else:
                yield Statement(claim, tuple(found))


def _to_complete(topic: Topic, proposals: Iterable[Proposal]) -> set[int]:
    """The sessions in which any clear statement may be one that the model missed.

    Its sentences show by their words what they leave out. Its notes, such as "Fog has genre Drama",
    do not. With no point at all it tells of small talk, but not of a short or a support chat.
    """
    balance: Counter[int] = Counter()
    for proposal in proposals:
        for session in proposal.sessions:
            balance[session] += 1 if proposal.text.endswith(".") else -1

    def may_be_small_talk(turns: Sequence[Turn]) -> bool:
        return len(turns) > _FEW_TURNS and not any(is_role(turn.speaker) for turn in turns)

    return {
        n
        for n, session in enumerate(topic.sessions)
        if (balance[n] >= 0 if n in balance else not may_be_small_talk(session.turns))
    }


def _covered(said: Iterable[Statement], written: Sequence[Statement]) -> Iterable[Statement]:
    """The statements that the model's points hold, with all of their numbers."""
    cited: dict[int, set[str]] = {}
    for point in written:
        for sentence in point.sentences:
            cited.setdefault(id(sentence), set()).update(point.claim.stems, point.claim.numbers)
    for statement in said:
        words = set[str]().union(*(cited.get(id(s), ()) for s in statement.sentences))
        content = statement.claim.content
        has_words = words and len(content & words) >= _COVERED * len(content)
        if has_words and words.issuperset(statement.claim.numbers):
            yield statement


def _evidence(group: Iterable[Statement]) -> tuple[Evidence, ...]:
    found = {(s.index, s.turn_index): s for statement in group for s in statement.sentences}
    return tuple(found[place].evidence() for place in sorted(found))


def checked_points(topic: Topic, proposals: Sequence[Proposal] | None, matcher: Matcher) -> Points:
    """The supported `proposals`, and the clear statements that they miss. None is no model."""
    sentences = list(sentences_of(topic))
    written = list(_supported(proposals or (), topic, sentences))
    open_ = range(len(topic.sessions)) if proposals is None else _to_complete(topic, proposals)
    said = [s for s in statements(sentences) if s.sentences[0].index in open_ or is_plain_rule(s)]
    covered, personal = set(map(id, _covered(said, written))), PersonalDetails(sentences)
    candidates = [s for s in (*written, *said) if not personal.are_in(s.claim.text)]
    facts = []
    for group in matcher.groups([statement.claim for statement in candidates]):
        members = [candidates[i] for i in group]
        if not covered.issuperset(map(id, members)):  # covered ones only lend their wording
            facts.append((_best_wording(members), _evidence(members)))
    facts.sort(key=lambda fact: -len({item.index for item in fact[1]}))
    claims = [claim for claim, _ in facts]
    evidence = tuple(found for _, found in facts)
    return Points(topic.id, topic.topic, tuple(c.text for c in claims), evidence, conflicts(claims))


def _best_wording(group: Sequence[Statement]) -> Claim:
    """A responder's before a seeker's, one without a question, the most said, and the first."""
    uses = Counter({id(s): s.text for each in group for s in each.sentences}.values())

    def merit(statement: Statement) -> tuple[bool, bool, int, int]:
        text, sentences = statement.claim.text, statement.sentences
        first = next((s for s in sentences if s.text == text), sentences[0]).index
        answered = any(s.turn.role == "responder" for s in sentences)
        return answered, "? " not in text, uses[text], -first

    return max(group, key=merit).claim
