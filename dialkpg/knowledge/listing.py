"""A topic's list: each fact once, without private details, the best supported first."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dialkpg.knowledge.merging import Merger
from dialkpg.knowledge.private import Private
from dialkpg.knowledge.sentences import Statement, evidence_of
from dialkpg.records import Points, Topic

_PERSON = r"\[(?:name|handle)\]"
# Masked forms of address and signatures: "Hi [name], ...", "[handle] ...", "... ^[name]"
_ADDRESSED = re.compile(rf"^(?:\[handle\][,:]? )*(?:(?:\w+,? ){{0,2}}{_PERSON}[,:!] )?")
_SIGNED = re.compile(rf"(?:,| [-–—^/~] ?) ?{_PERSON}(?=[.!]?$)")


def _public(statements: Iterable[Statement], private: Sequence[Private]) -> Iterator[Statement]:
    """A statement with a private detail is about one person, unless it only addresses them."""
    for statement in statements:
        own, text = private[statement.index], statement.text
        if own.occurs_in(text, doubtful=False):
            text = _SIGNED.sub("", _ADDRESSED.sub("", own.mask(text, doubtful=False)))
            if not text or text.rstrip(".!") not in statement.text:  # a mask is left in it
                continue
        question = "" if own.occurs_in(statement.question, doubtful=False) else statement.question
        yield replace(statement, text=text, question=question)


def _best_wording(group: Sequence[Statement]) -> Statement:
    """A responder's before a seeker's, one that needs no question, the most said, and the first."""
    uses = Counter(statement.text for statement in group)

    def merit(statement: Statement) -> tuple[bool, bool, int]:
        is_answer = statement.evidence[0].turn.role == "responder"
        return is_answer, "? " not in statement.text, uses[statement.text]

    return max(group, key=merit)


def listed_points(
    topic: Topic, statements: Sequence[Statement], merger: Merger, private: Sequence[Private] | None
) -> Points:
    """`private` has each session's details, and None keeps them."""
    statements = statements if private is None else list(_public(statements, private))
    merged = merger([statement.text for statement in statements])
    groups = [[statements[n] for n in group] for group in merged.groups]
    order = sorted(range(len(groups)), key=lambda n: -len({s.index for s in groups[n]}))
    ranks, conflicts = {n: rank for rank, n in enumerate(order)}, [list[int]() for _ in order]
    for a, b in merged.conflicts:
        conflicts[ranks[a]].append(ranks[b])
        conflicts[ranks[b]].append(ranks[a])
    best = [_best_wording(groups[n]) for n in order]
    evidence = (
        tuple(
            item if private is None else replace(item, quote=private[item.index].mask(item.quote))
            for item in evidence_of(groups[n])
        )
        for n in order
    )
    return Points(
        topic.id,
        topic.topic,
        tuple(statement.text for statement in best),
        tuple(evidence),
        tuple(tuple(sorted(others)) for others in conflicts),
        tuple(statement.question for statement in best),
    )
