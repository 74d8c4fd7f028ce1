"""A written point stands only if its evidence says it. Otherwise it gives way to its quote."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dialkpg.knowledge.checker import SUPPORTED, Checker, passage
from dialkpg.knowledge.evidence import find_evidence
from dialkpg.knowledge.private import Private
from dialkpg.knowledge.quantities import are_said
from dialkpg.knowledge.quoting import SALIENT, joined, quoted_statements
from dialkpg.knowledge.sentences import Sentence, Statement, terms
from dialkpg.text.content import content_stems, plain
from dialkpg.text.links import LINK
from dialkpg.text.point_lists import split_question
from dialkpg.text.rouge import ngrams
from dialkpg.text.sentences import split_sentences
from dialkpg.text.words import words

# The checker alone passes many wrong points, so a written one needs a high chance and few seams.
TRUSTED = 0.9
_MOST_SEAMS = 1
MISSED = 0.9  # the salience from which a sentence that no point cites is quoted
_LEAST_SAID = 0.5  # of a point's terms, for the checker to be asked at all
_RESTATED = 0.25  # the share of its terms that a second point on one sentence must add
_REPEATED = 3  # content words in a row
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w-]*")  # capitalized inside a sentence


@dataclass(frozen=True)
class Draft:
    """A session or a part of one, and the points that a model wrote from it."""

    sentences: Sequence[Sentence]
    written: Sequence[str]
    is_selected: bool = False  # the sentences' salience is a model's
    private: Private | None = None  # the session's details, unless they are to be kept


def _letters(text: str) -> str:
    """So that "T-Mobile" is found in "@TMobileHelp"."""
    return "".join(words(plain(text)))


def _is_garbled(point: str) -> bool:
    """A decoder that loses its place writes some content words over again."""
    return max(ngrams(content_stems(LINK.sub("", point)), _REPEATED).values(), default=0) > 1


def _seams(point: str, sentences: Sequence[Sentence]) -> int:
    """How many pairs of content words are neighbours in the point, and nowhere in what was said."""
    said = " ".join(sentence.text for sentence in sentences)
    own, known = (ngrams(content_stems(LINK.sub(" ", text)), 2) for text in (point, said))
    return len(own.keys() - known.keys())


def _has_only_what_was_said(point: str, sentences: Sequence[Sentence]) -> bool:
    """Its names and literals exactly, and most of its other words."""
    texts, wanted = [sentence.text for sentence in sentences], terms(point)
    said = frozenset().union(*(sentence.terms for sentence in sentences))
    letters = _letters(" ".join(texts))
    names = (name for name in _NAME.findall(LINK.sub("", point)) if not terms(name) <= said)
    return (
        len(wanted & said) >= _LEAST_SAID * len(wanted)
        and all(_letters(name) in letters for name in names)
        and are_said(point, texts)
    )


def _proposed(draft: Draft) -> Iterator[tuple[Statement, bool]]:
    """Each point with its evidence, and whether it passes the exact checks."""
    for point, question in dict(map(split_question, draft.written)).items():
        evidence = find_evidence(point, draft.sentences)
        if evidence and evidence[0].salience >= SALIENT:
            is_sound = _has_only_what_was_said(point, draft.sentences) and not _is_garbled(point)
            if draft.is_selected and _seams(point, draft.sentences) > _MOST_SEAMS:
                is_sound = False
            if draft.private and draft.private.occurs_in(point, doubtful=False):
                is_sound = False  # its quote may do without the detail
            question = question if _has_only_what_was_said(question, draft.sentences) else ""
            yield Statement(point, question, evidence), is_sound


def _restates(statement: Statement, other: Statement) -> bool:
    """Whether it is one more try at the same sentence, with few words of its own."""
    own = terms(statement.text)
    is_same_place = statement.evidence[0] is other.evidence[0]
    return is_same_place and len(own - terms(other.text)) <= _RESTATED * len(own)


def _premise(statement: Statement) -> tuple[str, str]:
    return passage(statement.evidence[0].session, statement.turns), statement.text


def _quotes(
    draft: Draft, kept: Sequence[Statement], failed: Sequence[Statement]
) -> Iterator[Statement]:
    """For each sentence of the points that failed, and for what the model passed over.

    Quotes that one written sentence joined stay joined, so that a value keeps its correction.
    """
    cited = {sentence for statement in kept for sentence in statement.evidence}
    quotes = quoted_statements(draft.sentences) if draft.is_selected else ()
    left = [quote for quote in quotes if cited.isdisjoint(quote.evidence)]
    for statement in failed:
        for written in split_sentences(statement.text):
            evidence = set(find_evidence(written, draft.sentences))
            if own := [quote for quote in left if evidence.intersection(quote.evidence)]:
                left = [quote for quote in left if quote not in own]
                quote = joined(own, terms(written), draft.sentences, draft.private)
                yield replace(quote, question=statement.question or quote.question)
    yield from (quote for quote in left if quote.evidence[0].salience >= MISSED)


def checked_statements(drafts: Sequence[Draft], checker: Checker) -> list[list[Statement]]:
    """For each draft, in the order in which they were said."""
    proposed = [list(_proposed(draft)) for draft in drafts]
    asked = [statement for own in proposed for statement, is_sound in own if is_sound]
    chances = iter(checker.support(list(map(_premise, asked))))
    results = []
    for draft, own in zip(drafts, proposed, strict=True):
        scored = [(next(chances) if is_sound else 0.0, statement) for statement, is_sound in own]
        kept, failed = list[Statement](), list[Statement]()
        for chance, statement in sorted(scored, key=lambda pair: -pair[0]):
            if chance < (TRUSTED if draft.is_selected else SUPPORTED):
                failed.append(statement)
            elif not any(_restates(statement, other) for other in kept):
                kept.append(statement)
        found = [*kept, *_quotes(draft, kept, failed)]
        results.append(sorted(found, key=lambda statement: statement.evidence[0].span))
    return results
