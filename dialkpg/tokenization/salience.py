"""MSAM's salience labels (section 5.3), computed on lower-case, unstemmed words."""

import math
import statistics
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from dialkpg.errors import InputError
from dialkpg.records import Topic, Turn
from dialkpg.text.rouge import Subsequences
from dialkpg.text.stop_words import STOP_WORDS
from dialkpg.text.words import word_spans, words
from dialkpg.tokenization.sequences import TopicSource

CLASSES = {"token": 2, "utterance": 3, "session": 3}
PAPER_THRESHOLDS = {"utterance": (0.025, 0.060), "session": (0.01, 0.20)}
PAPER_TOKEN_THRESHOLD = 0.1
EVIDENCE = "evidence"  # the rule that takes all three levels from the turns' `knowledge`


def tf_ikf_words(session: Sequence[str], points: Sequence[Sequence[str]]) -> set[str]:
    """Algorithm 1: the words whose TF x IKF is over the threshold."""
    if not points:
        return set()
    postings = Counter(word for point in points for word in set(point))
    return {
        word
        for word, count in Counter(session).items()
        if count / len(session) * math.log(len(points) / (1 + postings[word]))
        > PAPER_TOKEN_THRESHOLD
    }


def overlap_words(session: Sequence[str], points: Sequence[Sequence[str]]) -> set[str]:
    """The words that the reference has too, stop words aside."""
    return set(session).intersection(chain(*points)) - STOP_WORDS


TOKEN_RULES: dict[str, Callable[[Sequence[str], Sequence[Sequence[str]]], set[str]]] = {
    "overlap": overlap_words,
    "paper": tf_ikf_words,
}


def rouge_l_scores(topic: Topic) -> dict[str, list[float]]:
    """ROUGE-L F1 of each utterance and each session against all of the topic's points."""
    reference = Subsequences(words(" ".join(topic.points or ())))
    sessions = [[words(turn.text) for turn in session.turns] for session in topic.sessions]
    return {
        "utterance": [reference.f1(turn) for session in sessions for turn in session],
        "session": [reference.f1(list(chain(*session))) for session in sessions],
    }


def quantile_thresholds(topics: Iterable[Topic]) -> dict[str, tuple[float, float]]:
    """Thresholds that put about a third of these topics' units in each class."""
    scores = list(map(rouge_l_scores, topics))
    thresholds = {}
    for level, fallback in PAPER_THRESHOLDS.items():
        values = [value for topic in scores for value in topic[level]]
        low, high = statistics.quantiles(values, n=3) if len(values) > 1 else fallback
        thresholds[level] = (max(low, 0.0), high)
    return thresholds


def _evidence_tokens(turn: Turn, spans: Sequence[tuple[int, int]], place: str) -> list[int]:
    marked = bytearray(len(turn.text))
    for quote in turn.knowledge:
        if (start := turn.text.find(quote)) < 0:
            raise InputError(f"{place}: the knowledge '{quote[:40]}' is not in its turn's text")
        marked[start : start + len(quote)] = b"\1" * len(quote)
    return [int(1 in marked[start:end]) for start, end in spans]


def evidence_labels(topic: Topic, source: TopicSource) -> dict[str, list[int]]:
    """For records whose `knowledge` quotes the words of its turn that support a point.

    An utterance has no such token, some, or no other. A session has no such turn, one, or more.
    """
    tokens, utterances = [0] * len(source.tokens), []
    for turn, (first, spans) in zip(topic.turns, source.turns, strict=True):
        tokens[first : first + len(spans)] = own = _evidence_tokens(turn, spans, topic.place)
        utterances.append(any(own) + (any(own) and all(own)))
    sessions = [min(sum(bool(t.knowledge) for t in session.turns), 2) for session in topic.sessions]
    return {"token": tokens, "utterance": utterances, "session": sessions}


@dataclass(frozen=True)
class Labeller:
    token_rule: str
    thresholds: dict[str, tuple[float, float]]

    def __call__(self, topic: Topic, source: TopicSource) -> dict[str, list[int]]:
        """A label for each token of `source`, each utterance and each session."""
        if self.token_rule == EVIDENCE:
            return evidence_labels(topic, source)
        labels = {"token": self._token_labels(topic, source)}
        for level, scores in rouge_l_scores(topic).items():
            labels[level] = [bisect_left(self.thresholds[level], score) for score in scores]
        return labels

    def _token_labels(self, topic: Topic, source: TopicSource) -> list[int]:
        """A subword is salient where it overlaps a salient word. Markers never are."""
        labels = [0] * len(source.tokens)
        points = [words(point) for point in topic.points or ()]
        places = iter(source.turns)
        for session in topic.sessions:
            spoken = [word for turn in session.turns for word in words(turn.text)]
            salient = TOKEN_RULES[self.token_rule](spoken, points)
            for turn, (first, spans) in zip(session.turns, places, strict=False):
                marked = bytearray(len(turn.text))
                for word, start, end in word_spans(turn.text):
                    if word in salient:
                        marked[start:end] = b"\1" * (end - start)
                labels[first : first + len(spans)] = [int(1 in marked[a:b]) for a, b in spans]
        return labels
