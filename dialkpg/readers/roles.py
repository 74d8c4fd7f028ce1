"""Who seeks knowledge in a conversation, and who gives it."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from dialkpg.readers.rows import Row, name_key
from dialkpg.records import Role

_SEEKERS = "seeker user apprentice customer client visitor caller end-user enduser human patient"
_RESPONDERS = "responder assistant wizard agent support operator advisor staff bot ai doctor"
_ROLES: dict[str, Role] = {
    **dict.fromkeys(_SEEKERS.split(), "seeker"),
    **dict.fromkeys(_RESPONDERS.split(), "responder"),
}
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


def stated_role(turn: Row) -> Role | None:
    role = turn.text("role")
    if role and role.lower() not in _ROLES:
        raise turn.error(f"role '{role}' is not one of {', '.join(_ROLES)}")
    return _ROLES[role.lower()] if role else None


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
    known = _ROLES | {name: role for name, role in zip(names, stated, strict=True) if name and role}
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
