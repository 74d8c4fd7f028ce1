"""The three-stage framework (MSAM section 4): sessions become topics with reference points."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dialkpg.corpus.alignment import Aligner
from dialkpg.corpus.grounded import GroundedSession
from dialkpg.corpus.review import Question
from dialkpg.corpus.splits import SPLITS, assign_splits
from dialkpg.corpus.trimming import supported_part
from dialkpg.knowledge.parts import MAX_SESSIONS
from dialkpg.metrics.claims import Said
from dialkpg.metrics.matching import Matcher
from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.readers.rows import name_key
from dialkpg.records import Topic
lazy from dialkpg.grouping.assignment import assign_topics

_REFERENCE_CHARACTERS = 4000  # about 900 of the 1,023 tokens that BART can write


def _length(sessions: Iterable[GroundedSession]) -> int:
    """Of their facts before any is trimmed or merged."""
    return sum(len(fact.text) + 1 for item in sessions for fact in item.facts)


@dataclass
class Corpus:
    splits: dict[str, list[Topic]] = field(default_factory=lambda: {s: [] for s in SPLITS})
    questions: list[Question] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason


@dataclass
class Builder:
    encoder: SentenceEncoder
    aligner: Aligner | None  # without one, sessions that have no topic are grouped
    answers: Mapping[str, Question]
    threshold: float | None = None  # of grouping
    corpus: Corpus = field(default_factory=Corpus)

    def _usable(self, sessions: Iterable[GroundedSession]) -> list[GroundedSession]:
        """In an order that does not depend on the files'."""
        distinct: dict[str, GroundedSession] = {}
        for item in sessions:
            if not item.facts:
                self.corpus.left_out["sessions without knowledge"] += 1
            elif distinct.setdefault(item.digest, item) is not item:
                self.corpus.left_out["duplicate sessions"] += 1
        return [distinct[digest] for digest in sorted(distinct)]

    def _aligned_topic(self, item: GroundedSession, aligner: Aligner) -> str | None:
        if answer := self.answers.get(Question.key(item)):
            return answer.topic
        if not (match := aligner(item)).topic:
            self.corpus.questions.append(Question.about(item, match.candidates))
            self.corpus.left_out["sessions that wait for review"] += 1
        return match.topic

    def align(self, sessions: Sequence[GroundedSession]) -> list[GroundedSession]:
        """Stage 1: a topic for each session."""
        topics: Sequence[str | None] = [item.session.topic for item in sessions]
        if aligner := self.aligner:
            topics = [item.session.topic or self._aligned_topic(item, aligner) for item in sessions]
        elif not all(topics):
            topics = assign_topics(
                [item.session for item in sessions], self.encoder, self.threshold
            )
        return [item.on_topic(topic) for item, topic in zip(sessions, topics, strict=True) if topic]

    def filter(self, sessions: Iterable[GroundedSession]) -> dict[str, list[GroundedSession]]:
        """Stage 2: each topic's sessions, up to the cap."""
        groups = defaultdict(list)
        for item in sessions:
            groups[name_key(item.session.topic or "")].append(item)
        past_cap = sum(len(group[MAX_SESSIONS:]) for group in groups.values())
        self.corpus.left_out[f"sessions past {MAX_SESSIONS} in a topic"] += past_cap
        return {key: groups[key][:MAX_SESSIONS] for key in sorted(groups)}

    def points(self, sessions: Sequence[GroundedSession], matcher: Matcher) -> list[str]:
        """Stage 3: each supported fact once. "A wrote B" repeats "B is written by A"."""
        said = Said(turn.text for item in sessions for turn in item.session.turns)
        parts = [supported_part(fact, said) for item in sessions for fact in item.facts]
        distinct: dict[object, str] = {}
        for fact in filter(None, parts):
            ends = sorted(map(str.casefold, fact.entities or [fact.text]))
            distinct.setdefault((fact.relation, *ends), fact.text)
        points = matcher.merge(list(distinct.values()))
        self.corpus.left_out["facts that no session supports"] += parts.count(None)
        self.corpus.left_out["duplicate facts"] += len(parts) - parts.count(None) - len(points)
        return points

    def within_limit(
        self, group: Sequence[GroundedSession], matcher: Matcher
    ) -> Sequence[GroundedSession]:
        """Less its last sessions, while their points make a longer reference than BART writes."""
        if _length(group) > _REFERENCE_CHARACTERS:
            trial = replace(self, corpus=Corpus())  # whose counts are thrown away
            for size in range(len(group), 0, -1):
                if len(" ".join(trial.points(group[:size], matcher))) <= _REFERENCE_CHARACTERS:
                    self.corpus.left_out["sessions past the longest reference"] += len(group) - size
                    return group[:size]
        return group

    def build(self, sessions: Iterable[GroundedSession]) -> Corpus:
        groups, matcher = self.filter(self.align(self._usable(sessions))), Matcher(self.encoder)
        # A graph's facts link nearly all of its topics, so only sentences keep topics together.
        splits = assign_splits(
            {
                key: {f.text for item in group for f in item.facts if not f.entities}
                for key, group in groups.items()
            }
        )
        for key, whole in groups.items():
            group = self.within_limit(whole, matcher)
            if points := self.points(group, matcher):
                members = tuple(replace(item.session, topic=None) for item in group)
                topic = Topic(key, group[0].session.topic, members, tuple(points))
                self.corpus.splits[group[0].split or splits[key]].append(topic)
            else:
                self.corpus.left_out["topics without a supported fact"] += 1
        return self.corpus
