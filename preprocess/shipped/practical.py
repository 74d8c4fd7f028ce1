"""Support, clinic and office chats with their points, put together from model-written templates."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dialkpg.records import Role, Session, Topic, Turn

_HERE = Path(__file__).parent
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SMALL_NUMBERS = ("two", "three", "four", "five", "six", *"23456789")
_LEADS = (
    *("Sure. ", "Good question. ", "Let me check. ", "Right, so ", "Well, ", "Just so you know, "),
    *("As a rule, ", "Keep in mind that ", "I can tell you that ", "I've just checked, and "),
)
_ADDITIONS = ("Also, ", "And ", "By the way, ", "One more thing: ", "Note that ", "", "")
_REACTIONS = ("", "", "", "OK. ", "I see. ", "Thanks. ", "Oh, good. ", "One more question. ")
_CONFIRMATIONS = ("Yes, that's right.", "Correct.", "Exactly.", "That's it, yes.")
_UNKNOWNS = ("I'm not sure, sorry.", "I'd have to find that out.", "Good question. I don't know.")

Said = tuple[Role, str]


def _sections(name: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Each heading of a template file, and its lines' fields."""
    for section in (_HERE / name).read_text(encoding="utf-8").split("\n# ")[1:]:
        heading, *lines = section.strip("\n").split("\n")
        yield heading, [[field.strip() for field in line.split("|")] for line in lines]


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Fact:
    question: str
    short_answer: str
    wordings: Sequence[str]


class Writer:
    def __init__(self, chance: random.Random, names: Sequence[str]) -> None:
        self._chance, self._names = chance, names
        self._subjects = list(_sections("facts.txt"))
        self._chatter = dict(_sections("chatter.txt"))

    def _slots(self) -> dict[str, str]:
        """Numbers from small to large, prices, times, a day, a code, and people's names."""
        pick, between = self._chance.choice, self._chance.randint
        money = pick(("${}", "£{}", "{} euros", "{} dollars", "€{}"))
        return {
            "n": pick(_SMALL_NUMBERS),
            "k": str(between(10, 60)),
            "m": str(between(10, 99) * 10),
            "p": money.format(pick((between(3, 40), f"{between(2, 30)}.{pick((50, 95, 99))}"))),
            "P": money.format(between(5, 90) * 10),
            "t": pick(("{} am", "{}:30", "{}:15 a.m.", "{}am")).format(between(6, 11)),
            "u": pick(("{} pm", "{}:45 pm", "{} p.m.", "{}pm")).format(between(5, 11)),
            "d": pick(_DAYS),
            "c": str(between(10**5, 10**8)),
            "A": pick(self._names),
            "B": pick(self._names),
        }

    def _brand(self) -> str:
        first, second = self._chance.sample(self._names, 2)
        return first[:3] + second[-4:].lower()

    def _filled(self, fields: Sequence[str], fixed: dict[str, str]) -> list[str]:
        slots = self._slots() | fixed
        return [re.sub(r"\.\.$", ".", _capitalized(field.format(**slots))) for field in fields]

    def _talk(self, setting: str, part: str, share: float) -> Iterator[Said]:
        if self._chance.random() < share:
            line = self._chance.choice(self._chatter[f"{setting} {part}"])
            seeker, responder = self._filled(line, {"N": self._brand()})
            yield from (("seeker", seeker), ("responder", responder))

    def _behind(self, lead: str, statement: str, brand: str) -> str:
        keeps_capital = lead[-2:] in ("", ". ") or statement.startswith((brand, *_DAYS))
        if keeps_capital or statement[1].isupper():
            return lead + statement
        return lead + statement[0].lower() + statement[1:]

    def _exchange(self, fact: Fact, follows: bool, brand: str) -> tuple[list[Said], str | None]:
        """One way for a fact to come up, and the point that it then gives."""
        pick, way = self._chance.choice, self._chance.random()
        asked: Said = ("seeker", pick(_REACTIONS if follows else ("",)) + fact.question)
        wording = pick(fact.wordings)
        if way < 0.35:
            return [asked, ("responder", fact.short_answer)], fact.wordings[0]
        if way < 0.58 and follows:
            return [("responder", self._behind(pick(_ADDITIONS), wording, brand))], wording
        if way < 0.92:
            lead = pick(_LEADS) if self._chance.random() < 0.4 else ""
            return [asked, ("responder", self._behind(lead, wording, brand))], wording
        if way < 0.96:
            guess = self._behind(pick(("So ", "Is it true that ", "I gather ")), wording, brand)
            return [("seeker", f"{guess[:-1]}?"), ("responder", pick(_CONFIRMATIONS))], wording
        return [asked, ("responder", pick(_UNKNOWNS))], None

    def _session(self, said: Sequence[Said]) -> Session:
        turns: list[Turn] = []
        is_hasty = self._chance.random() < 0.08
        for role, text in ((role, text) for role, text in said if text):
            text = text.lower().rstrip(".") if is_hasty else text
            if turns and turns[-1].role == role and not is_hasty:
                text = f"{turns.pop().text} {text}"
            turns.append(Turn(role, text, role))
        return Session("", tuple(turns))

    def topic(self, name: str, with_facts: bool) -> Topic:
        heading, lines = self._chance.choice(self._subjects)
        setting, things = heading.split(" | ")
        fixed = {"X": self._chance.choice(things.split(", ")), "N": self._brand()}
        filled = [self._filled(line, fixed) for line in self._chance.sample(lines, 6)]
        facts = [Fact(question, short, rest) for question, short, *rest in filled]
        sessions, points = [], dict[int, str]()
        for _ in range(self._chance.choice((1, 2, 2, 3, 3, 4))):
            said = list(self._talk(setting, "opening", 0.5))
            count = self._chance.choice((0, 1, 1, 2, 2, 2, 3, 3, 4)) * with_facts
            said += self._talk(setting, "aside", 0.3 if count else 1)
            for n, chosen in enumerate(self._chance.sample(range(len(facts)), count)):
                exchange, point = self._exchange(facts[chosen], n > 0, fixed["N"])
                said += [*exchange, *self._talk(setting, "aside", 0.2)]
                if point:
                    points.setdefault(chosen, point)
            sessions.append(self._session([*said, *self._talk(setting, "closing", 0.6)]))
        return Topic(name, None, tuple(sessions), tuple(points.values()))
