"""Stage 3: a fact keeps what its sessions use, and goes if they do not support the rest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dialkpg.corpus.grounded import Fact
from dialkpg.metrics.claims import Claim, Said
from dialkpg.text.content import content_stems
from dialkpg.text.stop_words import STOP_WORDS

# What a knowledge graph adds to tell namesakes apart: "Titanium (Composition) #39"
_QUALIFIER = re.compile(r"( \(.*\))?( #\d+)?$")
_BRACKETS = re.compile(r" ?\((?:[^()]|\([^()]*\))*\)")
_ASIDE = re.compile(
    r", (?:also|or|which|who|whose|often|commonly|sometimes|formerly|officially|originally|usually"
    r"|better|known|born|including|such as|especially|an?|the) [^,;]*,(?= )"
)
_OPENER = re.compile(
    r"^(?:In|On|At|By|As of|Since|After|Before|During|According to) (?:[^,;]|, \d)*, (?=\D)"
)
_CLAUSE_END = re.compile(
    r"[;:] |, (?!\d)"
    r"| (?:[–—]|such as|including|which|while|but|although|and (?:is|was|has|are|were)) "
)
_PHRASE_END = re.compile(
    rf"{_CLAUSE_END.pattern}| (?:in|on|at|between|from|since|during|before|after|until|when|where) "
)
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|can|may|will|became|began|won|wrote|sold|took|[a-z]{3,}ed"
    r"|(?:include|consist|contain|range|refer|use|follow|feature|involve|produce|provide)s?) \w"
)
_SHORTEST = 4  # words
_USED = 0.4  # of a span's content words


def _is_used(span: str, said: Said) -> bool:
    claim = Claim.of(f" {span}")  # its first word does not begin a sentence
    return said.has_particulars(claim) and said.share(claim.content) >= _USED


def _is_statement(text: str) -> bool:
    return len(text.split()) >= _SHORTEST and bool(_VERB.search(text))


def _without_unused_asides(text: str, said: Said) -> str:
    """Brackets, opening phrases, and the asides between a subject and its verb."""
    text = _BRACKETS.sub(lambda m: m[0] if _is_used(m[0], said) else "", text)
    if (opener := _OPENER.match(text)) and not _is_used(opener[0].partition(" ")[2], said):
        rest = text[opener.end() :]
        text = rest[:1].upper() + rest[1:] if _is_statement(rest) else text
    aside = _ASIDE.search(text)
    if aside and not _is_statement(text[: aside.start()]) and not _is_used(aside[0], said):
        before, after = text[: aside.start()], text[aside.end() :]
        text = before + after if _VERB.match(after.lstrip()) else text
    return text


def _heads(text: str, boundary: re.Pattern[str]) -> Iterator[tuple[str, int]]:
    """The statements that `text` begins with, longest first, and where the rest of it starts."""
    for end in reversed(list(boundary.finditer(text))):
        head = text[: end.start()].rstrip(",")
        is_whole = head.count("(") == head.count(")") and head.count('"') % 2 == 0
        last = head.rpartition(" ")[2]
        if is_whole and _is_statement(head) and last not in STOP_WORDS and not last.endswith("ed"):
            yield f"{head}.", end.end()


def trim_sentence(text: str, said: Said) -> str | None:
    """Without its unused asides and closing clauses, and cut further until it is supported."""
    text = _without_unused_asides(text, said)
    for head, rest in _heads(text, _CLAUSE_END):
        if _is_used(text[rest:], said):
            break
        text = head
    shorter = (head for head, _ in _heads(text, _PHRASE_END) if len(content_stems(head)) > 3)
    return next((part for part in (text, *shorter) if said.supports(Claim.of(part))), None)


def _trim_entities(fact: Fact, entities: tuple[str, str], said: Said) -> Fact | None:
    """Without qualifiers; None if an entity is unsaid, or both are then alike."""
    text, names = fact.text, {}
    for entity in sorted(entities, key=len, reverse=True):
        names[entity] = _QUALIFIER.sub("", entity, count=1)
        if not said.has_name(names[entity]):
            return None
        text = text.replace(entity, names[entity])
    first, second = (names[entity] for entity in entities)
    return None if first == second else replace(fact, text=text, entities=(first, second))


def supported_part(fact: Fact, said: Said) -> Fact | None:
    if fact.entities:
        return _trim_entities(fact, fact.entities, said)
    text = trim_sentence(fact.text, said)
    return Fact(text) if text else None
