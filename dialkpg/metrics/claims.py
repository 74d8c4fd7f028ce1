"""What a statement claims, read off its words: its names, numbers, negation and subject matter."""

from collections.abc import Iterable
from dataclasses import dataclass

import regex

from dialkpg.text.content import content_stems, plain, stop_stems
from dialkpg.text.sentences import split_sentences
from dialkpg.text.words import stems, words

_NUMBER_WORDS = {
    word: str(value)
    for names, values in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety", range(20, 100, 10)),
        ("first second third fourth fifth sixth seventh eighth ninth tenth", range(1, 11)),
        ("twice dozen hundred thousand million billion", (2, 12, 100, 1000, 10**6, 10**9)),
    )
    for word, value in zip(names.split(), values, strict=True)
}
_NUMBER = regex.compile(rf"\d+(?:[.,:]\d+)*|\b(?:{'|'.join(_NUMBER_WORDS)})\b")
_NEGATION = regex.compile(
    r"\b(?:no|not|never|none|nobody|nothing|neither|cannot|without|non)\b|n['’]t\b"
)
_CAPITALS = regex.compile(r"\b\p{Lu}[\w'’.&–-]*(?: \p{Lu}[\w'’.&–-]*)*")


def numbers(text: str) -> list[str]:
    """In digits, without separators of thousands: "1,000" is "1000" and "two" is "2"."""
    found = (_NUMBER_WORDS.get(number, number) for number in _NUMBER.findall(text.lower()))
    return [regex.sub(r",(?=\d{3}\b)", "", number) for number in found]


@dataclass(frozen=True)
class Claim:
    text: str
    stems: frozenset[str]  # of all of its words
    content: frozenset[str]  # the content ones
    names: tuple[tuple[str, ...], ...]  # the content stems of each run of capitalized words
    capitalized: tuple[str, ...]  # stems in order; the first word's may be no name
    numbers: tuple[str, ...]
    negated: bool

    @classmethod
    def of(cls, text: str) -> Claim:
        names, capitalized = [], list[str]()
        for sentence in split_sentences(text):
            for run in _CAPITALS.finditer(sentence):
                said = [stem for stem in stems(plain(run[0])) if len(stem) > 1]
                is_ordinary = not run.start() and bool(said) and said[0] in stop_stems()
                capitalized += said[is_ordinary:]
                if run.start() or len(words(run[0])) > 1:
                    names.append(content_stems(run[0]))
        return cls(
            text,
            frozenset(stems(plain(text))),
            frozenset(content_stems(text)),
            tuple(map(tuple, filter(None, names))),
            tuple(capitalized),
            tuple(numbers(text)),
            len(_NEGATION.findall(text.lower())) % 2 == 1,
        )


class Said:
    """The words and numbers of some utterances."""

    def __init__(self, utterances: Iterable[str]) -> None:
        text = " ".join(utterances)
        self.stems = set(stems(plain(text)))
        self._numbers = {*numbers(text), "1"}  # "one" is mostly a pronoun

    def share(self, wanted: Iterable[str]) -> float:
        """Of these stems, those that were said; 0 where there are none."""
        distinct = set(wanted)
        return len(distinct & self.stems) / max(len(distinct), 1)

    def has_numbers(self, text: str) -> bool:
        return self._numbers.issuperset(numbers(text))

    def has_name(self, name: str) -> bool:
        """Half of its content words, as in a surname alone, and all of its numbers."""
        return self.share(content_stems(name) or stems(plain(name))) >= 0.5 and self.has_numbers(
            name
        )

    def has_particulars(self, claim: Claim) -> bool:
        """All of its names and numbers."""
        return all(self.share(name) >= 0.5 for name in claim.names) and self.has_numbers(claim.text)

    def supports(self, claim: Claim) -> bool:
        """Its names and numbers were said, and half of its content words."""
        return self.has_particulars(claim) and self.share(claim.content or claim.stems) >= 0.5
