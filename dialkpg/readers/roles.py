"""Who seeks knowledge in a conversation, and who gives it."""

import re
from collections.abc import Collection, Sequence

from dialkpg.readers.rows import Row, name_key
from dialkpg.records import Role


def _sides(seekers: str, responders: str) -> frozendict[str, Role]:
    sides: dict[Role, str] = {"seeker": seekers, "responder": responders}
    return frozendict({name: role for role, names in sides.items() for name in names.split()})


_ROLES = _sides(
    "seeker user apprentice customer client visitor caller end-user enduser human patient",
    "responder assistant wizard agent support operator advisor staff bot ai doctor admin gpt",
)
# Helpdesks and chat APIs state these roles too. As a speaker's name they would tell nothing.
_STATED_ROLES = _ROLES | _sides(
    "end_user lead contact requester inbound incoming",
    "administrator team teammate model outbound outgoing",
)
# As one word of a label, "Ai" and "Staff" are names, and "Service" outweighs "Customer".
_ROLE_WORDS = _sides("", "service care success") | {
    word: role for word, role in _ROLES.items() if word not in ("ai", "staff")
}
_NOT_SPEAKERS = frozenset({"system", "developer", "tool", "function"})
_OFFER_OF_HELP = re.compile(
    r"\b(?:(?:can|may) (?:i|we) (?:help|assist|do for)|thank(?:s| you) for (?:contacting|calling"
    r"|reaching|choosing)|welcome to|you(?:'re| are) (?:through to|chatting with|speaking)"
    r"|\w+ speaking(?=[.,!]|$)|i(?:'ll| will) be (?:helping|assisting|your)"
    r"|you(?:'ve| have) reached"
    r"|what brings you|(?:i am|i'm) (?:here|happy) to help|(?:from|with) (?:\w+ )?support)\b",
    re.IGNORECASE,
)


def is_role(speaker: str) -> bool:
    """As "Agent" is, and "Maria" is not."""
    return name_key(speaker) in _ROLES


def is_machine(role: str | None) -> bool:
    """Whether a stated role is that of a prompt, a notice or a tool's output."""
    return (role or "").lower() in _NOT_SPEAKERS


def stated_role(turn: Row, field: str = "role") -> Role | None:
    if not (role := turn.text(field)):
        return None
    if not (side := _STATED_ROLES.get(role.lower().replace(" ", "-"))):
        raise turn.error(f"role '{role}' is not one of {', '.join(_STATED_ROLES)}")
    return side


def role_in_label(label: str) -> Role | None:
    """The role in "Agent Sam", "Sam (Agent)" or "Customer Support"."""
    sides = {_ROLE_WORDS.get(word) for word in re.findall(r"[^\W\d_]+", label.casefold())}
    return "responder" if "responder" in sides else "seeker" if "seeker" in sides else None


def _label_roles(names: Collection[str]) -> dict[str, Role]:
    """Nothing where the labels put everyone on one side, as "User 1" and "User 2" do."""
    found = {name: role for name in names if (role := role_in_label(name))}
    return {} if len(found) == len(names) > 1 and len(set(found.values())) == 1 else found


def assign_roles(
    speakers: Sequence[str],
    stated: Sequence[Role | None],
    texts: Sequence[str],
    responders: Collection[str],
) -> list[Role]:
    """By `responders`, a turn's own field or its speaker's name. Or else the first to speak is
    the seeker, unless they offer help."""
    names = list(map(name_key, speakers))
    if any(name in responders for name in names):
        return ["responder" if name in responders else "seeker" for name in names]
    known = {name: role for name, role in zip(names, stated, strict=True) if name and role}
    known = {name: _ROLES[name] for name in names if name in _ROLES} | known
    known = known or _label_roles(set(names))
    found = [role or known.get(name) for name, role in zip(names, stated, strict=True)]
    if any(names) and len(sides := set(filter(None, found))) == 1:
        other: Role = "seeker" if sides == {"responder"} else "responder"
        return [role or other for role in found]
    # Where nobody is named, the two sides take turns.
    opens = [name == names[0] if any(names) else n % 2 == 0 for n, name in enumerate(names)]
    openings = [text for text, is_opener in zip(texts, opens, strict=True) if is_opener][:2]
    helps = any(_OFFER_OF_HELP.search(text.replace("’", "'")) for text in openings)
    return [
        role or ("responder" if is_opener == helps else "seeker")
        for role, is_opener in zip(found, opens, strict=True)
    ]
