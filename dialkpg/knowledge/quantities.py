"""Numbers, units, codes and links. These are compared exactly, and no model judges them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from dialkpg.knowledge.syntax import EMAIL
from dialkpg.text.content import content_stems
from dialkpg.text.links import LINK

_NUMERAL_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
ninety once twice"""
_NUMERALS = frozendict(
    zip(_NUMERAL_WORDS.split(), [*range(20), *range(20, 100, 10), 1, 2], strict=True)
)
# Units that are exact multiples of another, and signs that spell one; by stem
_EQUIVALENTS = frozendict(
    {
        "hour": (60, "minut"),
        "day": (1440, "minut"),
        "week": (10080, "minut"),
        "year": (12, "month"),
        "$": (1, "dollar"),
        "€": (1, "euro"),
        "£": (1, "pound"),
        "%": (1, "percent"),
    }
)
_LITERAL = re.compile(
    rf"""(?P<link>(?-x:{LINK.pattern})|{EMAIL.pattern})
    |(?P<sign>[$€£])?(?<!\w)(?P<number>\d+(?:[.,:]\d+)*(?![a-z]*\d)|(?:{"|".join(_NUMERALS)})\b)
     (?:(?:\ an?\ |[ -])?(?P<unit>[%$€£]|[a-z]+\b))?
    |(?P<code>(?<!\w)(?=\w*\d)\w+)""",
    re.IGNORECASE | re.VERBOSE,
)
_UNIT_REACH = 4  # words after a number that may hold its unit, as in "5 or more working days"


@dataclass(frozen=True)
class Literal:
    """A link, address or code as it is; or a number, with the word or sign that it counts."""

    value: str | Decimal
    unit: str = ""
    span: tuple[int, int] = field(default=(0, 0), compare=False)

    @property
    def in_base_unit(self) -> tuple[str | Decimal, str]:
        """The same for 14 days and two weeks."""
        factor, unit = _EQUIVALENTS.get(self.unit, (1, self.unit))
        return self.value * factor if isinstance(self.value, Decimal) else self.value, unit


def _value(number: str) -> str | Decimal:
    if number in _NUMERALS:
        return Decimal(_NUMERALS[number])
    plain = re.sub(r",(?=\d{3}\b)", "", number)
    return Decimal(plain) if re.fullmatch(r"(?!0\d)\d{1,20}(\.\d{1,9})?", plain) else plain


def _unit(word: str) -> str:
    """Empty for a stop word. "am" is one, and single letters such as the g of 5g count as such."""
    is_sign = word in ("am", *_EQUIVALENTS) or (len(word) == 1 and word not in "ai")
    unit = word if is_sign else "".join(content_stems(word))
    factor, base = _EQUIVALENTS.get(unit, (0, ""))
    return base if factor == 1 else unit


def literals(text: str) -> Iterator[Literal]:
    position = 0
    while found := _LITERAL.search(text, position):
        position = found.end()
        if not (number := (found["number"] or "").lower()):
            yield Literal(found["link"] or found["code"].lower(), span=found.span())
            continue
        unit = _unit(found["sign"] or (found["unit"] or "").lower())
        if found["sign"] or not unit:
            position = found.end("number")
        if unit or number not in ("one", "once"):  # alone, these two seldom count anything
            yield Literal(_value(number), unit, (found.start(), position))


def are_said(statement: str, turns: Sequence[str]) -> bool:
    """Whether the turns have each of its literals, a number with the same unit or with none."""
    said = [(literal, turn) for turn in turns for literal in literals(turn)]

    def is_said(wanted: Literal) -> bool:
        for literal, turn in said:
            if literal.value == wanted.value:
                after = turn[literal.span[0] :].split(maxsplit=_UNIT_REACH + 1)[: _UNIT_REACH + 1]
                units = {"", literal.unit, *content_stems(" ".join(after))}
                if not literal.unit or wanted.unit in units:
                    return True
        return False

    return all(map(is_said, literals(statement)))


def have_same_literals(a: str, b: str) -> bool:
    """Those with one unit must be in one order too: 4% and 1% is not 1% and 4%."""
    ours, theirs = ([literal.in_base_unit for literal in literals(text)] for text in (a, b))
    return sorted(ours, key=lambda pair: pair[1]) == sorted(theirs, key=lambda pair: pair[1])


def without_amounts(a: str, b: str) -> tuple[str, str] | None:
    """Both with "some" for each amount, and the first's units. None if other literals differ."""
    ours, theirs = list(literals(a)), list(literals(b))
    if len(ours) != len(theirs):
        return None
    for own, other in reversed(list(zip(ours, theirs, strict=True))):
        if own.unit and other.unit:
            word = re.search(r"[a-z]*$", a[slice(*own.span)], re.IGNORECASE)
            vague = f"some {word[0] if word and word[0] else own.unit}"
            a = a[: own.span[0]] + vague + a[own.span[1] :]
            b = b[: other.span[0]] + vague + b[other.span[1] :]
        elif own != other:  # a model number, a code or a link
            return None
    return a, b
