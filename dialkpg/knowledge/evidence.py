"""The sentences that support a point which a model wrote in its own words."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from dialkpg.knowledge.claims import Claim, Said
from dialkpg.knowledge.duplicates import are_opposite
from dialkpg.knowledge.sentences import Sentence
from dialkpg.records import Topic
from dialkpg.text.content import content_stems

_SAID_NEARBY = 0.6  # of a point's content words
_SAID_IN_THE_SENTENCE = 0.25


def _clause(said: Claim, claim: Claim) -> Claim:
    """Of "I'm not sure, but it opens at 9", the side that the claim is about."""
    if " but " not in said.text:
        return said
    sides = map(Claim.of, said.text.split(" but "))
    return max(
        sides, key=lambda side: (len(side.content & claim.content), side.negated != claim.negated)
    )


class Supporter:
    def __init__(self, topic: Topic, sentences: Sequence[Sentence]) -> None:
        self._topic, self._sentences = topic, sentences
        self._postings: dict[tuple[int, str], list[int]] = defaultdict(list)
        for n, sentence in enumerate(sentences):
            for stem in sentence.claim.content:
                self._postings[sentence.index, stem].append(n)
        self._said = lru_cache(maxsize=256)(self._said_in)

    def _said_in(self, session: int, start: int = 0, end: int | None = None) -> Said:
        turns = self._topic.sessions[session].turns[start:end]
        return Said([self._topic.topic or "", *(turn.text for turn in turns)])

    def _supports(self, sentence: Sentence, claim: Claim) -> bool:
        """Names may stand anywhere in its session; all else in its turn or the one before."""
        own, turn = sentence.claim, sentence.turn_index
        if _clause(own, claim).negated != claim.negated or are_opposite(own, claim):
            return False
        if claim.numbers and own.numbers and not set(claim.numbers) & set(own.numbers):
            return False
        session = self._said(sentence.index)
        nearby = self._said(sentence.index, max(turn - 1, 0), turn + 1)
        names = {stem for name in claim.names for stem in name}
        subject = content_stems(claim.text.partition(" ")[0])  # may be a name too
        said = {stem for stem in claim.content if stem in names or stem in nearby.stems}
        return (
            session.has_particulars(claim)
            and session.stems.issuperset(set(subject) - names)
            and nearby.has_numbers(claim.text)
            and len(said.union(subject)) >= _SAID_NEARBY * len(claim.content)
            and len(own.content & claim.content) >= _SAID_IN_THE_SENTENCE * len(claim.content)
        )

    def adds_words(self, claim: Claim, found: Sequence[Sentence]) -> bool:
        """Whether it has a content word that none of these sentences' sessions has."""
        return bool(claim.content.difference(*(self._said(s.index).stems for s in found)))

    def __call__(self, claim: Claim, sessions: Sequence[int]) -> list[Sentence]:
        """The best sentence in each of these sessions that has one. A question states nothing."""
        found = []
        for session in sessions:
            places = {n for stem in claim.content for n in self._postings.get((session, stem), ())}
            ranked = sorted(
                (s for s in map(self._sentences.__getitem__, sorted(places)) if not s.is_question),
                key=lambda s: (-len(s.claim.content & claim.content), s.turn.role == "seeker"),
            )
            found += [s for s in ranked[:5] if self._supports(s, claim)][:1]
        return found
