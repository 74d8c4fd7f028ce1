"""A readable name for a group of sessions: the phrase that sets their openings apart."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from dialkpg.text.stop_words import COURTESY_WORDS, STOP_WORDS
from dialkpg.text.words import stems, words

_WORDS_READ = 40
_LONGEST = 4
_NOUN_BONUS = 1.5
_BEFORE_NOUNS = {"a", "an", "the", "my", "your", "our", "about", "of"}


def _is_content_word(word: str) -> bool:
    return any(w not in STOP_WORDS and w not in COURTESY_WORDS for w in words(word))


def _phrases(turns: Sequence[str]) -> Iterator[tuple[str, float]]:
    """Short phrases with content words at both ends, weighted by how early they come."""
    opening = " ".join(" . ".join(turns).split(maxsplit=_WORDS_READ)[:_WORDS_READ])
    place = 0
    for clause in re.split(r"(?<!\b[A-Z])[.](?!\w)|[,;:!?\"()]", opening):
        said = clause.split()
        content = [i for i, word in enumerate(said) if _is_content_word(word)]
        for n, start in enumerate(content):
            for end in (end for end in content[n:] if end - start < _LONGEST):
                is_name = start > 0 and said[start][0].isupper() and said[end][0].isupper()
                is_noun = is_name or (start > 0 and said[start - 1].lower() in _BEFORE_NOUNS)
                weight = (_NOUN_BONUS if is_noun else 1) / (1 + (place + start) / 10)
                if said[start][0].isdigit():
                    break
                if is_name or all(map(_is_content_word, said[start : end + 1])):
                    yield " ".join(said[start : end + 1]), weight
        place += len(said)


class Namer:
    def __init__(self, sessions: Sequence[Sequence[str]]) -> None:
        self._count = len(sessions)
        self._postings = Counter(stem for turns in sessions for stem in set(stems(" ".join(turns))))

    def _idf(self, key: tuple[str, ...]) -> float:
        each = [math.log(1 + self._count / max(self._postings[stem], 1)) for stem in key]
        return sum(each) / len(each) ** 0.5

    def __call__(self, sessions: Sequence[Sequence[str]]) -> str:
        """Of the phrases that most of `sessions` have, the rarest elsewhere."""
        weights: dict[tuple[str, ...], list[float]] = {}
        spellings: dict[tuple[str, ...], Counter[str]] = {}
        for turns in sessions:
            first: dict[tuple[str, ...], float] = {}
            for phrase, weight in _phrases(turns):
                first.setdefault(key := tuple(stems(phrase)), weight)
                spellings.setdefault(key, Counter())[phrase] += 1
            for key, weight in first.items():
                weights.setdefault(key, []).append(weight)
        if not weights:
            return "Small talk"
        best = max(weights, key=lambda k: sum(weights[k]) * len(weights[k]) * self._idf(k))
        [(name, _)] = spellings[best].most_common(1)
        return name if name != name.lower() else name.capitalize()
