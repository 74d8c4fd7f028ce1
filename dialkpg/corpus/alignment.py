"""Stage 1: a session takes the topic of its counterpart in a corpus that has topics."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from dialkpg.corpus.grounded import GroundedSession
from dialkpg.text.stop_words import STOP_WORDS
from dialkpg.text.words import stems

_SHINGLE = 3
_COMMON = 30  # a run of words that more sessions have tells none apart
_FULL_VOTE = 5  # telling runs
_MATCHED_SHARE = 0.2  # of the votes
_LEAD = 1.5  # over the best session on another topic
_CANDIDATES = 5


@dataclass(frozen=True)
class Match:
    topic: str | None  # None where a person has to choose
    candidates: list[str]


def _runs(said: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(said[i:] for i in range(length)), strict=False)


def _shingles(item: GroundedSession) -> list[set[int]]:
    """For each utterance."""
    texts = [*(turn.text for turn in item.session.turns), *item.earlier_replies]
    return [set(map(hash, _runs(stems(text), _SHINGLE))) for text in texts]


class Aligner:
    """The paper's methods 1 and 2: similar utterances first, then the topics' own words."""

    def __init__(self, known: Iterable[GroundedSession]) -> None:
        self._topics: list[str] = []
        self._postings: dict[int, list[int]] = defaultdict(list)
        self._names: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for item in known:
            if topic := item.session.topic:
                for shingle in set().union(*_shingles(item)):
                    self._postings[shingle].append(len(self._topics))
                self._topics.append(topic)
                if not STOP_WORDS.issuperset(name := tuple(stems(topic.partition(" (")[0]))):
                    self._names[name].add(topic)
        self._lengths = sorted({len(name) for name in self._names})

    def _by_utterances(self, item: GroundedSession) -> Match:
        """Each utterance has one vote, less if it is short, for the sessions with its runs."""
        votes: dict[int, float] = defaultdict(float)
        cast = 0.0
        for shingles in _shingles(item):
            postings = (self._postings.get(shingle, []) for shingle in shingles)
            content = [found for found in postings if len(found) <= _COMMON]
            cast += min(len(content) / _FULL_VOTE, 1)
            for session, count in Counter(chain(*content)).items():
                votes[session] += count / max(len(content), _FULL_VOTE)
        best: dict[str, float] = {}
        for session in sorted(votes, key=lambda n: (-votes[n], n)):
            best.setdefault(self._topics[session], votes[session])
        first, second, *_ = [*best.values(), 0, 0]
        decided = first >= max(_MATCHED_SHARE * cast, _LEAD * second, 2 / _FULL_VOTE)
        return Match(next(iter(best)) if decided else None, list(best)[:_CANDIDATES])

    def _by_topic_words(self, item: GroundedSession) -> list[str]:
        """The topics that the session names, most often first; not "Jazz" in "Acid jazz"."""
        named: Counter[str] = Counter()
        for text in [*(turn.text for turn in item.session.turns), *(f.text for f in item.facts)]:
            said, end = stems(text), 0
            for start in range(len(said)):
                runs = (tuple(said[start : start + n]) for n in reversed(self._lengths))
                name = next(filter(self._names.__contains__, runs), ())
                if name and start + len(name) > end:
                    end = start + len(name)
                    named.update(sorted(self._names[name]))
        return [topic for topic, _ in named.most_common()]

    def __call__(self, item: GroundedSession) -> Match:
        if (match := self._by_utterances(item)).topic:
            return match
        named = self._by_topic_words(item)
        candidates = list(dict.fromkeys([*named[:_CANDIDATES], *match.candidates]))[:_CANDIDATES]
        return Match(named[0] if len(named) == 1 else None, candidates)
