"""Points in the speakers' own words: the salient sentences, with any question that they need."""

from collections.abc import Iterator, Sequence

from dialkpg.knowledge.private import Private
from dialkpg.knowledge.sentences import Sentence, Statement, terms
from dialkpg.text.links import LINK

SALIENT = 0.6  # from which a sentence counts as knowledge
_FEWEST_TERMS = 2  # of a sentence that states something without its question


def _question(sentences: Sequence[Sentence], n: int) -> Sentence | None:
    """The seeker's last question before the n-th sentence, within the two turns before its own."""
    turn = sentences[n].span.turn
    near = [s for s in sentences[max(n - 12, 0) : n] if turn - 2 <= s.span.turn < turn]
    asked = [s for s in near if s.turn.role == "seeker" and s.terms]
    return next((s for s in reversed(asked) if s.is_question), asked[-1] if asked else None)


def _continues(sentence: Sentence, previous: Sentence) -> bool:
    """A link, or a few words, beside the same speaker's statement are part of that statement."""
    is_short = min(len(sentence.terms), len(previous.terms)) <= _FEWEST_TERMS
    is_fragment = LINK.match(sentence.text) or is_short
    return bool(is_fragment) and sentence.turn.speaker == previous.turn.speaker


def quoted_statements(sentences: Sequence[Sentence]) -> Iterator[Statement]:
    """From one part of a session. A question is salient only for the sake of its answer."""
    runs: list[list[int]] = []
    for n, sentence in enumerate(sentences):
        if sentence.salience < SALIENT or (sentence.turn.role == "seeker" and sentence.is_question):
            continue
        if runs and runs[-1][-1] == n - 1 and _continues(sentence, sentences[n - 1]):
            runs[-1].append(n)
        else:
            runs.append([n])
    questions = [_question(sentences, run[0]) for run in runs]
    for run, question in zip(runs, questions, strict=True):
        own = [sentences[n] for n in run]
        if own[0] in questions or all(sentence.is_question for sentence in own):
            continue
        text = " ".join(sentence.text for sentence in own)
        is_short = len(frozenset().union(*(s.terms for s in own))) < _FEWEST_TERMS
        if question and (is_short or question.salience >= SALIENT):
            yield Statement(f"{question.text} {text}", question.text, own)
        elif not is_short:
            yield Statement(text, question.text if question and question.is_question else "", own)


def joined(
    quotes: Sequence[Statement],
    wanted: frozenset[str],
    sentences: Sequence[Sentence],
    private: Private | None,
) -> Statement:
    """Quotes as one point, after the seeker's words if those hold `wanted` terms that they lack."""
    text, evidence = " ".join(q.text for q in quotes), [s for q in quotes for s in q.evidence]
    missing = wanted - terms(text)
    asked = (
        sentence
        for sentence in reversed(sentences)
        if sentence.turn.role == "seeker" and sentence.span < evidence[0].span
        if not (private and private.occurs_in(sentence.text, doubtful=False))
    )
    context = max(asked, key=lambda sentence: len(missing & sentence.terms), default=None)
    is_short = len(terms(text)) <= _FEWEST_TERMS + 1
    if context and len(missing & context.terms) >= (1 if is_short else 2):
        text = f"{context.text}{'' if context.text[-1] in '.?!' else ':'} {text}"
    return Statement(text, quotes[0].question, evidence)
