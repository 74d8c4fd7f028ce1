"""Extractive baselines: utterances taken as the knowledge points."""

from collections import Counter
from collections.abc import Callable

from dialkpg.errors import InputError
from dialkpg.knowledge.textrank import top_ranked
from dialkpg.records import Topic
from dialkpg.text.rouge import ngram_f1, ngrams
from dialkpg.text.words import stems

TEXTRANK_SHARE = 0.3  # of the utterances


def origin_all(topic: Topic) -> list[str]:
    """Every utterance."""
    return [turn.text for turn in topic.turns if turn.text]


def origin_reply(topic: Topic) -> list[str]:
    """The responders' utterances."""
    return [turn.text for turn in topic.turns if turn.text and turn.role == "responder"]


def textrank(topic: Topic, share: float = TEXTRANK_SHARE) -> list[str]:
    return top_ranked(origin_all(topic), share)


def oracle(topic: Topic) -> list[str]:
    utterances = origin_all(topic)
    return [utterances[i] for i in oracle_choice(topic)]


def oracle_choice(topic: Topic) -> list[int]:
    """Greedily add the utterance that most raises ROUGE-1 + ROUGE-2 F1, while one does."""
    if topic.points is None:
        raise InputError(f"{topic.place}: the oracle needs the reference 'points'")
    utterances = origin_all(topic)
    reference = stems(" ".join(topic.points))
    wanted = [ngrams(reference, n) for n in (1, 2)]
    left = {i: [ngrams(stems(text), n) for n in (1, 2)] for i, text in enumerate(utterances)}
    taken: list[Counter[tuple[str, ...]]] = [Counter(), Counter()]
    best = 0.0
    while left:
        scores = {
            i: sum(ngram_f1(w, t + c) for w, t, c in zip(wanted, taken, counts, strict=True))
            for i, counts in left.items()
        }
        choice = max(scores, key=scores.__getitem__)
        if scores[choice] <= best:
            break
        best = scores[choice]
        taken = [t + c for t, c in zip(taken, left.pop(choice), strict=True)]
    return [i for i in range(len(utterances)) if i not in left]


BASELINES: dict[str, Callable[[Topic], list[str]]] = {
    "origin-all": origin_all,
    "origin-reply": origin_reply,
    "oracle": oracle,
    "textrank": textrank,
}
