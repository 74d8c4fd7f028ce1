"""The tagger's training windows. Strings are swapped at random, so that it learns their context."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import torch
from tokenizers import Tokenizer

from dialkpg.knowledge.tagging import LABELS, Token, TokenStream
from dialkpg.readers.roles import is_role
from dialkpg.records import Role, Session, Turn
from preprocess.classifiers.recipe import is_written
from preprocess.classifiers.training import Example
from preprocess.service.corpora import corpus_of
from preprocess.service.labels import Labelled
from preprocess.service.spans import nicknames
from preprocess.tagger.strings import Strings

PUBLIC, PERSON = ("public",), ("name", "handle")

# The kinds of `Strings` that are private, with their labels
_LABEL_OF = {
    **dict.fromkeys(("first", "last", "name"), "name"),
    **dict.fromkeys(("email", "phone"), "contact"),
    **dict.fromkeys(("address", "street", "postcode"), "address"),
    **dict.fromkeys(("pin", "password", "answer"), "credential"),
    **dict.fromkeys(("card", "ending", "expiry", "cvv"), "card"),
    **dict.fromkeys(("handle", "mention", "user"), "handle"),
    **{kind: kind for kind in ("id", "birth")},
}
_SEEKERS = """Customer,User,Caller,Guest,Client,Patient,Visitor,Member,Parent,Tenant,Student,\
Passenger,Buyer,Employee,Me,Q,A,Speaker 1,Customer 2,Resident,Owner,Applicant"""
_RESPONDERS = """Agent,Support,Assistant,Bot,Nurse,Doctor,Reception,Staff,Helpdesk,Shop,Office,\
Adviser,Rep,Seller,Host,IT,HR,B,Speaker 2,Agent 2,System,Admin,Customer Service"""
_ROLE_NAMES = {"seeker": _SEEKERS.split(","), "responder": _RESPONDERS.split(",")}
_SWAPPED, _LOWERED, _RENAMED = 0.7, 0.12, 0.3  # shares of strings, conversations and speakers
_RARE_WORDS = 0.25  # the share of public words outside the vocabulary that are swapped too
_PUBLIC_WINDOWS = 0.35  # the share that is kept of windows with nothing private


@dataclass(frozen=True)
class Line:
    """A turn whose text is in pieces, each with its label."""

    speaker: str
    speaker_labels: tuple[str, ...]  # any of them is right
    role: Role
    pieces: tuple[tuple[str, str], ...]


def _speaker_labels(item: Labelled, speaker: str) -> tuple[str, ...]:
    if speaker in nicknames(item.session):
        return PERSON
    if not is_written(item) or is_role(speaker):
        return PUBLIC
    if any(speaker.title() in names for names in _ROLE_NAMES.values()):
        return PUBLIC
    named = {word for p in item.private for word in p.span.text(item.session).lower().split()}
    return PERSON if speaker.lower() in named else LABELS


def lines_of(item: Labelled) -> list[Line]:
    lines = []
    for index, turn in enumerate(item.session.turns):
        pieces, done = [], 0
        for mark in (p for p in item.private if p.span.turn == index):
            pieces.append((turn.text[done : mark.span.start], "public"))
            pieces.append((mark.span.text(item.session), mark.kind))
            done = mark.span.end
        pieces.append((turn.text[done:], "public"))
        labels = _speaker_labels(item, turn.speaker)
        lines.append(Line(turn.speaker, labels, turn.role, tuple(pieces)))
    return lines


@cache
def _exchanges() -> list[str]:
    lines = Path(__file__).with_name("exchanges.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


class Augmenter:
    def __init__(self, rng: random.Random, tokenizer: Tokenizer) -> None:
        self._rng, self._strings, self._tokenizer = rng, Strings(rng), tokenizer

    def _recased(self, text: str) -> str:
        return self._rng.choices((text, text.lower(), text.upper()), (75, 22, 3))[0]

    def _like(self, text: str, label: str) -> str:
        """Another string of the same kind, and roughly of the same form."""
        draw = self._strings
        match label:
            case "name":
                return draw("name" if " " in text else self._rng.choice(("first", "first", "last")))
            case "handle":
                return "@" * text.startswith("@") + draw("handle")
            case "contact" if "@" in text:
                return draw("email")
            case "contact" if re.fullmatch(r"[\d ()+-]{7,}", text):
                return draw("phone")
            case "address":
                return draw("address" if len(text) > 9 else "postcode")
            case "credential":
                return draw("pin" if text.isdigit() else "password")
            case "id" | "birth" if len(text) > 4:
                return draw(label)
        return re.sub(r"\d", lambda _: str(self._rng.randrange(10)), text)

    def _public_word(self, word: str, is_handle: bool) -> str:
        """Its replacement, if any. Otherwise an unfamiliar word would always be private."""
        if is_handle:
            return self._strings("brand") * (self._rng.random() < _SWAPPED)
        is_rare = word.isalpha() and self._tokenizer.token_to_id(word) is None
        return self._strings("coined") if is_rare and self._rng.random() < _RARE_WORDS else ""

    def _swapped(self, lines: list[Line]) -> list[Line]:
        """A string is replaced by the same one everywhere, as a speaker too."""
        new: dict[str, str] = {}
        public: dict[str, str] = {}

        def swap_public(match: re.Match[str]) -> str:
            at, word = match.groups()
            if (key := word.lower()) not in public:
                public[key] = self._public_word(key, is_handle=bool(at))
            if not (other := public[key]):
                return match[0]
            return at + (other.lower() if word.islower() else other)

        def swap(text: str, label: str) -> str:
            if label == "public":
                return re.sub(r"(@?)\b([A-Za-z]\w{3,})", swap_public, text)
            if (key := text.lower()) not in new:
                is_swapped = self._rng.random() < _SWAPPED
                new[key] = self._recased(self._like(text, label)) if is_swapped else ""
            return new[key] or text

        lines = [replace(n, pieces=tuple((swap(*p), p[1]) for p in n.pieces)) for n in lines]
        return [
            replace(line, speaker=new.get(line.speaker.lower()) or line.speaker) for line in lines
        ]

    def _exchange(self, lines: list[Line]) -> Iterator[Line]:
        """Spoken by the conversation's own speakers."""
        drawn: dict[str, str] = {}  # a turn may repeat what an earlier one gave
        for said in self._rng.choice(_exchanges()).split(" | "):
            role: Role = "seeker" if said[0] == "S" else "responder"
            pieces, earlier = [], dict(drawn)
            for n, part in enumerate(re.split(r"\{(\w+)\}", said[2:])):
                if n % 2 == 0:
                    pieces.append((part, "public"))
                    continue
                text = self._recased(self._strings("last" if part == "answer" else part))
                drawn[part] = earlier.get(part, text)
                pieces.append((drawn[part], _LABEL_OF.get(part, "public")))
            unnamed = Line(_ROLE_NAMES[role][0], PUBLIC, role, ())
            yield replace(next((n for n in lines if n.role == role), unnamed), pieces=tuple(pieces))

    def _new_speaker(self, role: Role) -> tuple[str, tuple[str, ...]]:
        draw = self._rng.random()
        if draw < 0.45:
            kind = self._rng.choice(("first", "first", "name", "handle"))
            return self._recased(self._strings(kind)), PERSON
        if draw < 0.7 and role == "responder":
            return self._strings(self._rng.choice(("job", "job", "company", "brand"))), PUBLIC
        return self._recased(self._rng.choice([*_ROLE_NAMES[role], ""])), PUBLIC

    def _renamed(self, lines: list[Line]) -> list[Line]:
        roles = {line.speaker: line.role for line in lines if line.speaker_labels == PUBLIC}
        new = {s: self._new_speaker(r) for s, r in roles.items() if self._rng.random() < _RENAMED}
        return [Line(*new[n.speaker], n.role, n.pieces) if n.speaker in new else n for n in lines]

    def __call__(self, lines: list[Line], exchanges: int) -> list[Line]:
        lines = self._swapped(lines)
        for _ in range(exchanges):
            place = self._rng.randint(0, len(lines))
            *added, last = self._exchange(lines)
            if place < len(lines) and lines[place].role == last.role and self._rng.random() < 0.6:
                last = replace(
                    last, pieces=(*last.pieces, (" ", "public"), *lines.pop(place).pieces)
                )
            lines[place:place] = *added, last
        if self._rng.random() < _LOWERED:
            lines = [replace(n, pieces=tuple((t.lower(), k) for t, k in n.pieces)) for n in lines]
        return self._renamed(lines)


def windows(lines: Sequence[Line], tokenizer: Tokenizer) -> Iterator[tuple[Example, bool]]:
    """Each with whether its text holds anything private."""
    turns = (Turn(n.speaker, "".join(text for text, _ in n.pieces), n.role) for n in lines)
    stream = TokenStream(Session("", tuple(turns)), tokenizer)
    by_character = [[label for text, label in n.pieces for _ in text] for n in lines]

    def labels(place: Token | None) -> tuple[str, ...]:
        if place is None:
            return LABELS
        if place.in_speaker:
            return lines[place.turn].speaker_labels
        return (by_character[place.turn][place.start],)

    for read, _ in stream.windows():
        rows = [LABELS, *(labels(stream.places[i]) for i in read)]
        allowed = torch.tensor([[label in row for label in LABELS] for row in rows])
        has_private = any(len(row) == 1 and row != PUBLIC for row in rows)
        yield Example(stream.encoded(read), allowed), has_private


def _copies(item: Labelled) -> float:
    """In an epoch. Written chats have most of the rarer kinds, and IRC has little but nicknames."""
    return 2.5 if is_written(item) else 0.5 if corpus_of(item.session) == "ubuntu" else 0.8


def epoch(items: Sequence[Labelled], tokenizer: Tokenizer, seed: int) -> list[list[Example]]:
    rng = random.Random(seed)
    augment = Augmenter(rng, tokenizer)
    groups = []
    for item in items:
        for _ in range(int(_copies(item) + rng.random())):
            lines = augment(lines_of(item), exchanges=rng.choice((0, 0, 0, 0, 1, 2, 3)))
            for example, has_private in windows(lines, tokenizer):
                if has_private or is_written(item) or rng.random() < _PUBLIC_WINDOWS:
                    groups.append([example])
    rng.shuffle(groups)
    return groups
