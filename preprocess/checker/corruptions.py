"""Cheap edits of a true statement, like a small generator's errors. None means that none fits."""

import random
import re

from dialkpg.text.content import content_stems
from dialkpg.text.links import LINK

NEGATION = re.compile(r"\b(?:not|no|never|cannot|without)\b|n['’]t\b", re.IGNORECASE)

_WORD = re.compile(r"(?<![\w'’/.@-])\w[\w-]+(?![\w'’/:@-]|\.\w)")
_LABEL = re.compile(r"^\w+(?: \(.*?\))?:", re.MULTILINE)
_NEGATED = re.compile(
    r"\b(?:(can)(?:not|['’]t)|(is|are|was|will|must|should|does|do)(?: not|n['’]t))\b"
)
_AUXILIARY = re.compile(r"\b(?:is|are|can|will|must|should)\b")
_CONDITION = re.compile(r",? (?:but )?(?:only if|only for|if|unless|except|as long as|provided) .*")
_VALUE = re.compile(r"(?:(?<=[$€£])|(?<=\b[a-z]{2} )|(?<=[a-z]{3} ))\d+(?![\d/-])")
_PRICE = re.compile(r"\b(cost|costs|is|are) (?:[$€£][\d.]*\d|[\d.]+ (?:euro|dollar|pound)s?)\b")
_UNITS = (
    ("minutes", "hours", "days", "weeks", "months", "years"),
    ("minute", "hour", "day", "week", "month", "year"),
    ("mcg", "mg", "g", "kg", "lb"),
    ("MB", "GB", "TB"),
    ("cm", "mm", "inches", "metres", "km", "miles"),
    ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    ("two", "three", "four", "five", "six", "ten"),
)


def _form(word: str) -> tuple[bool, bool, str]:
    """Words of one form can often take each other's place."""
    ending = next((ending for ending in ("ing", "ed", "ly", "s") if word.endswith(ending)), "")
    return any(map(str.isdigit, word)), word[0].isupper(), ending if word.islower() else ""


def _content_words(text: str) -> list[re.Match[str]]:
    return [match for match in _WORD.finditer(text) if content_stems(match[0])]


def swap_word(statement: str, passage: str, rng: random.Random) -> str | None:
    """A word that was said gives way to another one that was. Names and numbers go first."""
    said = _LABEL.sub("", LINK.sub("", passage))
    own = set(content_stems(statement))
    others = sorted({m[0] for m in _content_words(said) if own.isdisjoint(content_stems(m[0]))})
    targets = [m for m in _content_words(statement) if m.start() and m[0].lower() in said.lower()]
    targets.sort(key=lambda match: rng.random() + 0.4 * match[0].islower())
    for target in targets:
        if alike := [word for word in others if _form(word) == _form(target[0])]:
            return statement[: target.start()] + rng.choice(alike) + statement[target.end() :]
    return None


def negate(statement: str) -> str | None:
    if _NEGATED.search(statement):
        return _NEGATED.sub(lambda match: match[1] or match[2], statement, count=1)
    if NEGATION.search(statement) or not _AUXILIARY.search(statement):
        return None
    return _AUXILIARY.sub(r"\g<0> not", statement, count=1).replace("can not", "cannot")


def change_value(statement: str, rng: random.Random) -> str | None:
    """Another last number, unit or weekday, or no charge. A number in a name stays."""
    edits = []
    for match in list(_VALUE.finditer(statement))[-1:]:
        if not re.search(r"\b[A-Z]\w* $", statement[: match.start()]):
            old = int(match[0])
            edits += [(match, str(rng.choice((old + 1, old + 2, old + 5, 2 * old + 10))))] * 2
    for units in _UNITS:
        for match in list(re.finditer(rf"\b(?:{'|'.join(units)})\b", statement))[-1:]:
            edits.append((match, rng.choice([unit for unit in units if unit != match[0]])))
    if price := _PRICE.search(statement):
        edits += [(price, "are free" if price[1] in ("cost", "are") else "is free")] * 3
    if not edits:
        return None
    match, new = rng.choice(edits)
    return statement[: match.start()] + new + statement[match.end() :]


def drop_condition(statement: str) -> str | None:
    match = _CONDITION.search(statement)
    if not match or len(statement[: match.start()].split()) < 4:
        return None
    is_question = re.search(
        r"\b(?:check|see|ask|know|out|even|and|or)$", statement[: match.start()]
    )
    return None if is_question else statement[: match.start()] + "."


def splice(first: str, second: str, rng: random.Random) -> str | None:
    """The start of one and the end of the other, joined at a word that both have."""
    head, tail = first.split(), second.split()

    def differ(one: list[str], other: list[str]) -> bool:
        return len(set(content_stems(" ".join(one))) - set(content_stems(" ".join(other)))) >= 2

    joints = [
        (i, j)
        for i, word in enumerate(head)
        for j, other in enumerate(tail)
        if word == other != "and" and differ(head[:i], tail) and differ(tail[j:], head)
    ]
    if not joints:
        return None
    i, j = rng.choice(joints)
    return " ".join(head[:i] + tail[j:])
