"""One customer's details, such as an email address or an order number. They are not knowledge."""

import re
from collections import defaultdict
from collections.abc import Iterable

from dialkpg.knowledge.sentences import Sentence

_DETAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"  # an email address
    r"|(?<![\w.,])\+?\d(?:[ ().-]{0,2}\d){6,}"  # a phone or card number
    r"|(?<![\w.,-])(?=[\w-]*\d{5}|[A-Z]+-?\d{3})[\w-]+"  # a code
)
_LABELLED = re.compile(
    r"\b(?:order|ticket|case|booking|reference|ref|tracking|invoice|account|confirmation|claim"
    r"|customer|member|policy|card)(?: (?:number|no\.?|id|code))?(?: is| ending(?: in)?|:)? #?"
    r"((?=[\w-]*\d{3})[\w-]+)",
    re.IGNORECASE,
)
_OWNED = re.compile(r"\b(?:your|my) (?:\w+ ){0,3}(?:is|as) $", re.IGNORECASE)
_PUBLIC = re.compile(r"\b(?:error|model|version|firmware|flight|form|port)(?: code)? $", re.I)
_AMOUNT = re.compile(r"[$€£]$|^ ?(?:%|euro|dollar|pound|point|mile|km|user|file|row)", re.I)


def _details(text: str) -> Iterable[tuple[str, str]]:
    """Each with the words before it."""
    for match in _DETAIL.finditer(text):
        before = text[max(match.start() - 40, 0) : match.start()]
        is_amount = _AMOUNT.search(before[-1:]) or _AMOUNT.match(text[match.end() :][:10])
        if not (is_amount or _PUBLIC.search(before)):
            yield match[0].casefold(), before


class PersonalDetails:
    """What is labelled as somebody's, or what a seeker was the first to give.

    A support address is not: responders give it first, or in several sessions.
    """

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._details: set[str] = set()
        givers: dict[str, dict[int, str]] = defaultdict(dict)
        for sentence in sentences:
            self._details.update(code.casefold() for code in _LABELLED.findall(sentence.said))
            for detail, before in _details(sentence.said):
                givers[detail].setdefault(sentence.index, sentence.turn.role)
                if _OWNED.search(before):
                    self._details.add(detail)
        self._details.update(d for d, by in givers.items() if "responder" not in by.values())

    def are_in(self, text: str) -> bool:
        found = [*(d for d, _ in _details(text)), *re.findall(r"[\w-]+", text.casefold())]
        return not self._details.isdisjoint(found)
