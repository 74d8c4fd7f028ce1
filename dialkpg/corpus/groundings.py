"""doc2dial's groundings as plain statements.

A grounding is a run of spans from a tokenized web page: sentences, but also headings, links and
clauses that were cut from their sentence.
"""

import re

from dialkpg.text.content import content_stems
from dialkpg.text.sentences import split_sentences

_REPAIRS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\s*\[\s*\d*\s*\]", ""),  # a link's number
        (r"\s+", " "),
        (r"(?<=\w) - (?=\w)", "-"),
        (r" (?=[,.;:!?%])", ""),
        (r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z])", " "),
        (r"(?<=[A-Za-z]) (s|ll|ve|re)\b(?![-.]\w)", r"'\1"),
        (r"(?<=n) t\b", "'t"),
        (r"\b([Yy]ou|[Ww]e|[Tt]hey|I) ([dm])\b", r"\1'\2"),
    )
)
_OPENERS = (
    "If|When|You|Your|We|The|This|These|There|To|For|In|An?|It|Please|Once|After|Any|Some|All|Note"
    "|Learn|Find|Get|See|Use|Check|Call|Go|Read|Apply"
)
# A heading or a list's item runs into the next sentence with no full stop, or even no space.
_RUN_ON = re.compile(rf"(?<=[a-z]{{2}})(?=(?:{_OPENERS}) )|(?<=[a-z:;,]) (?=(?:{_OPENERS}) [a-z])")
_LABEL = re.compile(r"^[^:,]{,40}: (?=[A-Z])")
_LOOSE_START = re.compile(r"^(?:[\W_]+(?<![$\"])|(?:and|or|but|then|so|also|however),? )+", re.I)
_LOOSE_END = re.compile(r"(?:[ ,;.!]|\b(?:and|or|but)\b)+$", re.I)
_CUT_SHORT = re.compile(r"[:?]$|\b(?:an?|the|of|your|that|if|and/|is|are|must|may|can)$", re.I)
_POINTER = re.compile(
    r"^(?:learn|find out|see|read|click|follow (?:these|the steps)|here|for more|get more)\b"
    r"|\b(?:below|the following|as follows|click here|this page)\b",
    re.I,
)
_CONDITION = re.compile(
    r"(?:if|when|once|after|before|while|unless|because|since|although|even|whether|as|until)\b",
    re.I,
)
_NO_SUBJECT = re.compile(
    r"(?:is|are|was|were|has|have|had|be|can|may|must|will|would|should|do|does|did|which|who|what"
    r"|how|why|where|that|including|such)\b"
    r"|[a-z]{3,}(?:ed|ing) (?:an?|the|your|on|in|for|at)\b",
    re.I,
)
_FINITE_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|can|cannot|may|might|must|will|would|should|could|do|does"
    r"|(?:offer|provide|require|include|allow|depend|cover|mean|pay|need|help|give|receive)s)\b"
    r"|'(?:ll|ve|re|t)\b|\b(?:[Yy]ou|[Ww]e|[Tt]hey|[Ii]t)(?:'s| [a-z]+ )"
)
_IMPERATIVE = re.compile(
    r"(?:please|apply|ask|be sure|bring|call|check|complete|contact|enter|fill|go|keep|mail"
    r"|make sure|pay|print|provide|report|return|send|sign|submit|tell|use|visit|write) [a-z]",
    re.I,
)
_FEWEST_WORDS, _FEWEST_CONTENT_WORDS = 6, 3


def detokenized(text: str) -> str:
    """With its apostrophes and hyphens back, and no spaces before punctuation."""
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    return text.strip()


def _has_main_clause(text: str) -> bool:
    clauses = text.split(", ")
    if _CONDITION.match(text):
        clauses = [clause for clause in clauses[1:] if not _CONDITION.match(clause)]
    elif _NO_SUBJECT.match(text):
        return False
    return any(_FINITE_VERB.search(clause) or _IMPERATIVE.match(clause) for clause in clauses)


def _is_title(text: str) -> bool:
    return not any(word.islower() for word in text.split() if len(word) > 3)


def _is_statement(text: str) -> bool:
    return (
        len(text.split()) >= _FEWEST_WORDS
        and len(content_stems(text)) >= _FEWEST_CONTENT_WORDS
        and not (_CUT_SHORT.search(text) or _POINTER.search(text))
        and not _is_title(text)
        and _has_main_clause(text)
    )


def statements(grounding: str) -> list[str]:
    """Its whole statements. Headings, questions, bare conditions and pointers are left out."""
    found = []
    for sentence in split_sentences(detokenized(grounding)):
        for part in _RUN_ON.split(_LABEL.sub("", sentence)):
            if _is_statement(text := _LOOSE_END.sub("", _LOOSE_START.sub("", part))):
                found.append(f"{text[0].upper()}{text[1:]}.")
    return found
