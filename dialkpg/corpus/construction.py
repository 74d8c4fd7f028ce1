"""Sessions with facts become topics with reference points, in three splits (MSAM section 4)."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from dialkpg.metrics.words import stems
from dialkpg.records import Session, Topic
from dialkpg.stop_words import STOP_WORDS

SPLITS = ("train", "valid", "test")
MAX_SESSIONS = 10
# What a knowledge graph adds to tell namesakes apart: "Titanium (Composition) #39"
_QUALIFIER = re.compile(r"( \(.*\))?( #\d+)?$")
_STOP_STEMS = frozenset(stems(" ".join(STOP_WORDS)))


@dataclass(frozen=True)
class Fact:
    """A statement that relates two entities, both of which stand in its text."""

    text: str
    entities: tuple[str, str]
    relation: str


@dataclass(frozen=True)
class GroundedSession:
    session: Session
    facts: tuple[Fact, ...]


@dataclass
class Corpus:
    splits: dict[str, list[Topic]] = field(default_factory=lambda: {s: [] for s in SPLITS})
    left_out: Counter[str] = field(default_factory=Counter)  # by reason


def split_of(topic: str) -> str:
    """80 / 10 / 10 by a hash of the name, so that more data never moves a topic."""
    bucket = int(hashlib.sha256(topic.casefold().encode()).hexdigest(), 16) % 10
    return {8: "valid", 9: "test"}.get(bucket, "train")


def _terms(text: str) -> set[str]:
    """Stems, without accents: people type "Amelie" for "Amélie"."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return set(stems("".join(letters)))


def _is_said(name: str, said: set[str]) -> bool:
    """At least half of its telling words were said, and all of its numbers."""
    terms = _terms(name)
    telling = {term for term in terms - _STOP_STEMS if len(term) > 1 or term.isdigit()} or terms
    unsaid = telling - said
    return bool(telling) and 2 * len(unsaid) <= len(telling) and not any(map(str.isdigit, unsaid))


def supported(fact: Fact, said: set[str]) -> Fact | None:
    """The fact without its entities' qualifiers; None if one is unsaid, or both are then alike."""
    text, names = fact.text, {}
    for entity in sorted(fact.entities, key=len, reverse=True):
        names[entity] = _QUALIFIER.sub("", entity, count=1)
        if not _is_said(names[entity], said):
            return None
        text = text.replace(entity, names[entity])
    first, second = (names[entity] for entity in fact.entities)
    return None if first == second else Fact(text, (first, second), fact.relation)


def _points(sessions: Sequence[GroundedSession], left_out: Counter[str]) -> list[str]:
    """Each supported fact once: "A wrote B" repeats "B is written by A"."""
    said = _terms(" ".join(turn.text for item in sessions for turn in item.session.turns))
    points: list[str] = []
    seen: set[object] = set()
    for raw in (fact for item in sessions for fact in item.facts):
        if (fact := supported(raw, said)) is None:
            left_out["facts that no session supports"] += 1
            continue
        keys = {fact.text.casefold(), (fact.relation, *sorted(map(str.casefold, fact.entities)))}
        if keys & seen:
            left_out["duplicate facts"] += 1
        else:
            points.append(fact.text)
        seen |= keys
    return points


def build_corpus(sessions: Iterable[GroundedSession]) -> Corpus:
    """Group by topic, cap, remove duplicate and unsupported facts, and split."""
    corpus = Corpus()
    groups: dict[str, dict[str, GroundedSession]] = defaultdict(dict)
    seen: set[str] = set()
    for item in sessions:
        if item.session.topic is None:
            corpus.left_out["sessions without knowledge"] += 1
        elif item.session.id in seen:
            corpus.left_out["duplicate sessions"] += 1
        else:
            seen.add(item.session.id)
            groups[item.session.topic.casefold()][item.session.id] = item

    for key, group in sorted(groups.items()):
        kept = [group[id_] for id_ in sorted(group)[:MAX_SESSIONS]]
        corpus.left_out[f"sessions past {MAX_SESSIONS} in a topic"] += len(group) - len(kept)
        if points := _points(kept, corpus.left_out):
            members = tuple(replace(item.session, topic=None) for item in kept)
            topic = Topic(key, kept[0].session.topic, members, tuple(points))
            corpus.splits[split_of(key)].append(topic)
        else:
            corpus.left_out["topics without a supported fact"] += 1
    return corpus


def statistics(corpus: Corpus) -> dict[str, dict[str, int]]:
    """Each split's counts, and how many of its points occur in training too."""
    trained = {point for topic in corpus.splits["train"] for point in topic.points or ()}
    table = {}
    for split, topics in corpus.splits.items():
        points = [point for topic in topics for point in topic.points or ()]
        table[split] = {
            "topics": len(topics),
            "sessions": sum(len(topic.sessions) for topic in topics),
            "turns": sum(len(topic.turns) for topic in topics),
            "points": len(points),
            "points also in train": sum(point in trained for point in points),
        }
    return table
