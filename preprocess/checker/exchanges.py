"""Retractions and bare answers, which real chats seldom have, made from labelled points."""

import random
import re
from dataclasses import replace

from dialkpg.knowledge.passages import passage
from dialkpg.records import Session, Turn
from preprocess.checker.claims import ENTAILED, UNSUPPORTED, Claim
from preprocess.checker.corruptions import NEGATION, negate
from preprocess.service.labels import Point

_CORRECTIONS = (
    *("Sorry, I meant {new}.", "Correction: {new}, not {old}.", "*{new}", "oops, {new}"),
    *("Actually it's {new} now, I had the old figure.", "Not {old}, my mistake. It is {new}."),
    *("Wait, I misread that. Make it {new}.", "I just checked and it changed to {new}."),
)
_WITHDRAWALS = (
    *("Sorry, ignore that, I was wrong.", "Scratch that, it's no longer the case."),
    *("Actually no, I was looking at the wrong page.", "I take that back, it isn't true."),
    *("Hm, my colleague says that's not right.", "That was only a guess, I haven't checked."),
    *("Forget what I said, we stopped that last year.", "wait no, that's out of date"),
)
_HARMLESS = (
    *(
        "Sorry for the wait.",
        "I just checked and that's right.",
        "Actually that's all there is to it.",
    ),
    *("Sorry, I got your name wrong earlier.", "No problem at all.", "My colleague confirms it."),
    *("No, nothing else is needed from me.", "Wait, I'll send you that in an email too."),
)
_REPLIES = ("Really?", "ok", "Are you sure?", "Thanks, that helps.", "The website says otherwise.")
_YES = ("Yes.", "Yes, {echo}.", "Yep!", "Of course.", "Sure, no problem.", "That's right.", "yeah")
_NO = ("No.", "No, {echo} not.", "No, sorry.", "I'm afraid not.", "Nope", "Unfortunately not.")
_UNSURE = ("Let me check.", "I'm not sure.", "Maybe, I'd have to ask.", "What's your order number?")

_QUANTITY = re.compile(r"(?<![\w.,/:-])(\d{1,4})(?![\w/:-]|[.,]\d)( [a-z]{2,}s\b)?")
_STATEMENT = re.compile(r"((?!If|To|For|When)[\w' -]{3,40}?) (is|are|can|will) ([^.:,]{3,90})\.")
_QUESTION = re.compile(r"Does ((?:[A-Z]\w+ )+|the \w+ )([a-z]+) (.+)\?")


def _with_later_turn(session: Session, turns: set[int], text: str, rng: random.Random) -> str:
    """The passage, if whoever gave the evidence had gone on to say `text`."""
    last = max(turns)
    added = [replace(session.turns[last], text=text)]
    listeners = [turn for turn in session.turns if turn.role != added[0].role]
    if listeners and rng.random() < 0.5:
        added.insert(0, replace(listeners[0], text=rng.choice(_REPLIES)))
    said = (*session.turns[: last + 1], *added, *session.turns[last + 1 :])
    return passage(replace(session, turns=said), turns)


def retraction(session: Session, point: Point, rng: random.Random) -> list[Claim]:
    """A point whose evidence is later corrected or withdrawn, beside one that stands."""
    turns = {span.turn for span in point.evidence}
    said = " ".join(span.text(session) for span in point.evidence)
    quantities = list(_QUANTITY.finditer(point.text))
    if len(quantities) == 1 and (old := quantities[0])[0] in said:
        number = max(int(old[1]) + rng.choice((-2, 1, 5)), 2) * rng.choice((1, 2, 3))
        new = f"{number + (number == int(old[1]))}{old[2] or ''}"
        text = rng.choice(_CORRECTIONS).format(old=old[0], new=new)
        withdrawn = kept = _with_later_turn(session, turns, text, rng)
        true = point.text[: old.start()] + new + point.text[old.end() :]
    else:
        withdrawn = _with_later_turn(session, turns, rng.choice(_WITHDRAWALS), rng)
        kept, true = _with_later_turn(session, turns, rng.choice(_HARMLESS), rng), point.text
    return [
        Claim(withdrawn, point.text, UNSUPPORTED, "added retraction"),
        Claim(kept, true, ENTAILED, "beside a retraction"),
    ]


def _third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", verb)
    return stem + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


def _polar(point: Point, rng: random.Random) -> tuple[str, str, str, str] | None:
    """A yes-or-no question, the words that a reply echoes, and what yes and no would state."""
    if (match := _QUESTION.fullmatch(point.question)) and not NEGATION.search(point.question):
        subject, verb, rest = match[1][0].upper() + match[1][1:], match[2], match[3]
        asked = rng.choice(
            ((point.question, "it does"), (f"{subject}- do you {verb} {rest}?", "we do"))
        )
        return (
            *asked,
            f"{subject}{_third_person(verb)} {rest}.",
            f"{subject}does not {verb} {rest}.",
        )
    if (match := _STATEMENT.fullmatch(point.text)) and not NEGATION.search(point.text):
        subject, verb, rest = (
            re.sub(r"^(The|An?|You|Your)\b", lambda m: m[0].lower(), match[1]),
            *match.groups()[1:],
        )
        echo = f"{'they' if verb == 'are' else 'you' if subject == 'you' else 'it'} {verb}"
        question = f"{verb.title()} {'I' if subject == 'you' else subject} {rest}?"
        return question, echo, point.text, negate(point.text) or ""
    return None


def bare_answer(point: Point, rng: random.Random) -> list[Claim]:
    """A yes, a no or neither, against what each would state."""
    if not (polar := _polar(point, rng)):
        return []
    question, echo, affirmed, denied = polar
    replies = rng.choices((_YES, _NO, _UNSURE), (4, 5, 1))[0]
    reply = rng.choice(replies).format(echo=echo)
    if rng.random() < 0.5:
        reply = reply.replace("can not", "can't").replace("will not", "won't")
        reply = re.sub(r"\b(is|are|do|does) not", r"\1n't", reply)
    turns = Turn("Customer", question, "seeker"), Turn("Agent", reply, "responder")
    said = passage(Session("", turns), {0, 1})
    return [
        Claim(said, statement, ENTAILED, "from a bare answer")
        if replies is meant
        else Claim(said, statement, UNSUPPORTED, "against a bare answer")
        for statement, meant in ((affirmed, _YES), (denied, _NO))
    ]
