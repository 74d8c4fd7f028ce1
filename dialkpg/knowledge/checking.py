"""A written point stands only if its evidence says it. Otherwise it gives way to its quote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dialkpg.knowledge.checker import SUPPORTED, Checker, passage
from dialkpg.knowledge.evidence import find_evidence
from dialkpg.knowledge.quantities import are_said
from dialkpg.knowledge.quoting import quoted_statements
from dialkpg.knowledge.sentences import Sentence, Statement, terms
from dialkpg.text.point_lists import split_question

SELECTED = 0.5  # the salience that a written point's best sentence must have
MISSED = 0.9  # the salience from which a sentence that no point cites is quoted
_LEAST_SAID = 0.5  # of a point's terms, for the checker to be asked at all


@dataclass(frozen=True)
class Draft:
    """A session or a part of one, and the points that a model wrote from it."""

    sentences: Sequence[Sentence]
    written: Sequence[str]
    is_selected: bool = False  # the sentences' salience is a model's


def _proposed(draft: Draft) -> Iterator[tuple[Statement, bool]]:
    """Each point with its evidence, and whether its words and numbers were said at all."""
    said = frozenset().union(*(sentence.terms for sentence in draft.sentences))
    texts = [sentence.text for sentence in draft.sentences]
    for point, question in map(split_question, dict.fromkeys(draft.written)):
        evidence = find_evidence(point, draft.sentences)
        if evidence and evidence[0].salience >= SELECTED:
            has_words = len(terms(point) & said) >= _LEAST_SAID * len(terms(point))
            question = question if are_said(question, texts) else ""
            yield Statement(point, question, evidence), has_words and are_said(point, texts)


def _premise(statement: Statement) -> tuple[str, str]:
    return passage(statement.evidence[0].session, statement.turns), statement.text


def _quotes(
    draft: Draft, kept: Sequence[Statement], failed: Sequence[Statement], least_salience: float
) -> Iterator[Statement]:
    """For the points that failed, with their questions, and for what the model passed over."""
    cited = {sentence for statement in kept for sentence in statement.evidence}
    questions = {statement.evidence[0]: statement.question for statement in failed}
    for quote in quoted_statements(draft.sentences) if draft.is_selected else ():
        if cited.isdisjoint(quote.evidence):
            if asked := [questions[s] for s in quote.evidence if s in questions]:
                yield replace(quote, question=asked[0] or quote.question)
            elif quote.evidence[0].salience >= least_salience:
                yield quote


def checked_statements(drafts: Sequence[Draft], checker: Checker) -> list[list[Statement]]:
    """For each draft, in the order in which they were said."""
    proposed = [list(_proposed(draft)) for draft in drafts]
    asked = [statement for own in proposed for statement, is_said in own if is_said]
    chances = iter(checker.support(list(map(_premise, asked))))
    results = []
    for draft, own in zip(drafts, proposed, strict=True):
        kept, failed = list[Statement](), list[Statement]()
        for statement, is_said in own:
            (kept if is_said and next(chances) >= SUPPORTED else failed).append(statement)
        found = [*kept, *_quotes(draft, kept, failed, MISSED)]
        results.append(sorted(found, key=lambda statement: statement.evidence[0].span))
    return results
