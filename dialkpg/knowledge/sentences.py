"""A topic's utterances as sentences, without the words that only keep a chat going."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dialkpg.knowledge.claims import Claim
from dialkpg.records import Evidence, Session, Topic, Turn
from dialkpg.text.sentences import split_sentences

_FILLER = re.compile(
    r"(?:(?:(?:yes|yeah|yep|no|nope|sure|ok|okay|well|so|right|great|sorry|thanks|of course"
    r"|certainly|absolutely|no problem|good news|also|again|oh|um|uh|by the way|just so you know"
    r"|not really|fyi|as i said|remember)\s?[,:!-]|and|but"
    r"|(?:unfortunately|actually|basically|luckily|sadly|however),?"
    r"|i(?:'m|’m| am) (?:afraid|sorry),?(?: but| that)?|please note(?: that|:|,)?"
    r"|i can confirm(?: that)?|i (?:heard|read|was told)(?: that)?) )+",
    re.IGNORECASE,
)
_UNMARKED_QUESTION = re.compile(
    r"(?:(?:what|where|when|who|how)(?:['’]?s| (?:much|many|long|is|are|do|does|can))"
    r"|(?:do|did|can|could|have|would|are) (?:you|i|we))\b[^,.]*$",
    re.IGNORECASE,
)
_APPLIED_TO_YOU = re.compile(r", (?:so you['’](?:ll|re|ve)(?!.*\d)|and you (?!need)\w+ed)\b.*")
_LONGEST_QUOTE = 300  # characters; of a longer utterance, the sentence alone is quoted


@dataclass(frozen=True)
class Sentence:
    said: str
    session: Session
    index: int  # of the session in its topic
    turn_index: int
    opens_turn: bool

    @property
    def turn(self) -> Turn:
        return self.session.turns[self.turn_index]

    @property
    def is_question(self) -> bool:
        return self.said.rstrip("\"'”) ").endswith("?") or bool(_UNMARKED_QUESTION.match(self.said))

    @cached_property
    def text(self) -> str:
        """From "Sorry, pets are not allowed" comes "Pets are not allowed."."""
        filler = _FILLER.match(self.said)
        text = in_general(self.said[filler.end() :] if filler else self.said)
        is_word = text.partition(" ")[0].replace("'", "").isalpha() and not text[1:2].isupper()
        text = text[:1].upper() + text[1:] if is_word else text
        return text + "." * text[-1:].isalnum()

    @cached_property
    def claim(self) -> Claim:
        return Claim.of(self.text)

    def evidence(self) -> Evidence:
        turn = self.turn
        quote = turn.text if len(turn.text) <= _LONGEST_QUOTE else self.said
        return Evidence(self.session.id, self.turn_index, quote, turn.role, turn.date, self.index)


def in_general(text: str) -> str:
    """Without a closing clause on this one person, as in "The cap is 60, and you reached 90."."""
    return _APPLIED_TO_YOU.sub(".", text)


def sentences_of(topic: Topic) -> Iterator[Sentence]:
    for index, session in enumerate(topic.sessions):
        for turn_index, turn in enumerate(session.turns):
            for n, said in enumerate(split_sentences(turn.text)):
                yield Sentence(said, session, index, turn_index, n == 0)
