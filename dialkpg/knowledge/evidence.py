"""Finding the sentences that a written point rests on. The checker then decides if they do."""

from collections.abc import Sequence

from dialkpg.knowledge.sentences import Sentence, terms

_FLOOR = 0.1  # of a sentence's weight, whatever its salience
_FROM_QUESTION = 0.6  # what a term counts for in the turn that a sentence replies to
_SALIENT = 0.5
_MOST_SENTENCES = 4


def _asked(sentences: Sequence[Sentence]) -> dict[Sentence, frozenset[str]]:
    """For the first sentence of each reply, the terms of the seeker's turn before it."""
    asked: dict[Sentence, frozenset[str]] = {}
    pending = frozenset[str]()
    for sentence in sentences:
        if sentence.turn.role == "seeker":
            pending |= sentence.terms
        elif pending:
            asked[sentence], pending = pending, frozenset()
    return asked


def _gain(sentence: Sentence, missing: frozenset[str]) -> float:
    """At least 1 if it has a missing number, two missing terms, or half of its own are missing."""
    shared = missing & sentence.terms
    numbers = sum(term[0].isdigit() for term in shared)
    return numbers + 2 * len(shared) / max(min(len(sentence.terms), 4), 1)


def find_evidence(point: str, sentences: Sequence[Sentence]) -> list[Sentence]:
    """Of one session's sentences, the best one, and then salient ones that add to it.

    "Yes, we do" shares no word with its point, so a reply is credited with its question's words.
    """
    wanted, asked = terms(point), _asked(sentences)

    def merit(sentence: Sentence) -> float:
        own = wanted & sentence.terms
        borrowed = wanted & asked.get(sentence, frozenset()) - own
        shared = len(own) + _FROM_QUESTION * len(borrowed)
        doubt = 0.5 ** (sentence.is_question + (sentence.turn.role == "seeker"))
        return shared * doubt * (_FLOOR + sentence.salience)

    best = max(sentences, key=merit, default=None)
    if best is None or not merit(best):
        return []
    found, missing = [best], wanted - best.terms
    others = [s for s in sentences if s.salience >= _SALIENT and s.turn.role == best.turn.role]
    while others and len(found) < _MOST_SENTENCES:
        more = max(others, key=lambda s: _gain(s, missing))
        if _gain(more, missing) < 1:
            break
        found.append(more)
        missing -= more.terms
    return found
