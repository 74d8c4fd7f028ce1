"""A record's raw fields, with the place where it was read."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from dialkpg.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")


class Row:
    """A record's raw fields. Names ignore letter case, and null or NaN counts as absent."""

    def __init__(self, fields: object, place: str) -> None:
        self.place = place
        if not isinstance(fields, Mapping):
            raise self.error(f"expected an object with named fields, got {_kind(fields)}")
        self.fields: dict[str, Any] = {}
        for key, value in fields.items():
            name = str(key).strip().lower()
            if name in self.fields:
                raise self.error(f"two fields are named '{name}'")
            if value is not None and not (isinstance(value, float) and math.isnan(value)):
                self.fields[name] = value

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def is_list(self, name: str) -> bool:
        return isinstance(self.fields.get(name), list)

    def completed(self, **texts: str | None) -> Self:
        """A copy with these texts in the fields that hold none."""
        lacking = {name: text for name, text in texts.items() if not self.text(name)}
        return type(self)(self.fields | lacking, self.place)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def raw_text(self, name: str) -> str:
        """A required text field, line breaks included."""
        if name not in self:
            raise self.error(f"'{name}' is missing")
        return self._checked(name, self.fields[name])

    def text(self, *names: str) -> str | None:
        """The first of these fields that holds any text, with white space collapsed."""
        texts = (collapse(self.raw_text(name)) for name in names if name in self)
        return next(filter(None, texts), None)

    def texts(self, name: str) -> tuple[str, ...]:
        """A field that holds one text or a list of them; blank ones are left out."""
        value = self.fields.get(name, [])
        values = value if isinstance(value, list) else [value]
        return tuple(filter(None, (collapse(self._checked(name, item)) for item in values)))

    def lines(self, *names: str) -> str:
        """The first of these fields that holds any text, line breaks included; or else ""."""
        texts = (self.raw_text(name) for name in names if name in self)
        return next(filter(str.strip, texts), "")

    def child(self, name: str) -> Row:
        """A field that holds an object. An absent one has no fields."""
        return Row(self.fields.get(name, {}), f"{self.place}, {name}")

    def rows(self, name: str, item: str) -> list[Row]:
        """A field that holds a list of objects, each called `item` in messages."""
        value = self.fields.get(name, [])
        if not isinstance(value, list):
            raise self.error(f"'{name}' must be a list, not {_kind(value)}")
        return [Row(fields, f"{self.place}, {item} {n}") for n, fields in enumerate(value, 1)]

    def _checked(self, name: str, value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise self.error(f"'{name}' must be text, not {_kind(value)}")
        if _SURROGATE.search(text := str(value)):
            raise self.error(f"'{name}' holds half of a Unicode surrogate pair")
        return text


@dataclass(frozen=True, slots=True)
class Message:
    """What one person said, as an export has it: not yet in order, and perhaps without a role."""

    speaker: str
    text: str
    date: str | None = None
    role: str | None = None
    knowledge: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        optional = {
            "speaker": self.speaker,
            "role": self.role,
            "date": self.date,
            "knowledge": list(self.knowledge),
        }
        return {name: value for name, value in optional.items() if value} | {"text": self.text}


def conversation(id_: str | None, messages: Iterable[Message], place: str, **fields: Any) -> Row:
    """A session record. A message with no words, such as a picture, is no turn."""
    turns = [m.to_json() for m in messages if m.text.strip() or m.knowledge]
    return Row({"id": id_, **fields, "turns": turns}, place)


def collapse(text: str) -> str:
    """One line, with single spaces."""
    return " ".join(text.split())


def name_key(name: str) -> str:
    """The same for a name however it was typed: letter case, accents' form, a full stop."""
    return unicodedata.normalize("NFKC", collapse(name)).casefold().rstrip(".")


def _kind(value: object) -> str:
    kinds = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
    return "null" if value is None else kinds.get(type(value), "a number")
