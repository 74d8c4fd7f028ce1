"""Statements with passages that do or do not support them, in groups that contrast."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sklearn.feature_extraction.text import TfidfVectorizer

from dialkpg.knowledge.passages import passage
from dialkpg.text.content import content_stems
from preprocess.checker import corruptions
from preprocess.checker.claims import ENTAILED, UNSUPPORTED, Claim
from preprocess.checker.exchanges import bare_answer, retraction
from preprocess.classifiers.recipe import is_written
from preprocess.service.labels import FalseVariant, Labelled, Point

TRUE_POINT, TRUE_SENTENCE = "point", "sentence"

_MAY_SAY_IT = 0.7  # a passage with this share of a statement's content words is no safe negative

# The shares that are used in an epoch, since a passage is costly
_PLAIN_POINTS = 0.35  # those without a false variant
_ALSO_CORRUPTED = 0.12  # of the points with variants
_SENTENCES, _WRITTEN_SENTENCES = 0.08, 0.3
_RETRACTIONS = 0.06
_BARE_ANSWERS = 0.6


def _turns(point: Point) -> set[int]:
    return {span.turn for span in point.evidence}


def _coverage(statement: str, text: str) -> float:
    stems = set(content_stems(statement))
    return len(stems & set(content_stems(text))) / max(len(stems), 1)


def _similar_passages(items: Sequence[Labelled]) -> dict[Point, str]:
    """For each point, the passage of the most similar point of another conversation."""
    points = [(item, point) for item in items for point in item.points]
    vectors = TfidfVectorizer(analyzer=content_stems).fit_transform([p.text for _, p in points])
    similar = {}
    for (item, point), row in zip(points, (vectors @ vectors.T).toarray(), strict=True):
        for other, near in (points[index] for index in row.argsort()[:-20:-1]):
            if other is not item:
                said = passage(other.session, _turns(near))
                if _coverage(point.text, said) < _MAY_SAY_IT:
                    similar[point] = said
                    break
    return similar


def _without_evidence(item: Labelled, point: Point) -> str | None:
    """The passage at the same place, had the evidence never been said."""
    turns = tuple(t for n, t in enumerate(item.session.turns) if n not in _turns(point))
    if not turns:
        return None
    said = passage(replace(item.session, turns=turns), {min(*_turns(point), len(turns) - 1)})
    return said if _coverage(point.text, said) < _MAY_SAY_IT else None


def _before_retraction(item: Labelled, point: Point, variant: FalseVariant) -> str:
    """The passage of the turn that gave the withdrawn claim, which a pipeline would cite."""
    withdrawn = set(content_stems(variant.text)) - set(content_stems(point.text))
    last = max(_turns(point))
    near = range(max(last - 4, 0), last + 1)
    source = max(
        near, key=lambda n: len(withdrawn & set(content_stems(item.session.turns[n].text)))
    )
    return passage(item.session, {source})


def _labelled(item: Labelled, index: int) -> list[Claim]:
    """A point, then its false variants."""
    point = item.points[index]
    said = passage(item.session, _turns(point))
    claims = [Claim(said, point.text, ENTAILED, TRUE_POINT)]
    for variant in (v for v in item.false_points if v.source == index):
        passages = [said]
        if variant.kind == "retracted":
            passages.append(_before_retraction(item, point, variant))
        kind = f"{TRUE_POINT}: {variant.kind}"
        claims += [Claim(p, variant.text, UNSUPPORTED, kind) for p in dict.fromkeys(passages)]
    return claims


def _sentences(item: Labelled) -> Iterator[list[Claim]]:
    for variant in item.false_sentences:
        sentence = item.summary[variant.source]
        said = passage(item.session, sentence.turns)
        yield [
            Claim(said, sentence.text, ENTAILED, TRUE_SENTENCE),
            Claim(said, variant.text, UNSUPPORTED, f"{TRUE_SENTENCE}: {variant.kind}"),
        ]


def _corrupted(
    item: Labelled, point: Point, similar: str | None, rng: random.Random
) -> list[Claim]:
    """One false claim of a kind that fits, if any does."""
    said, other = passage(item.session, _turns(point)), rng.choice(item.points)
    both = passage(item.session, _turns(point) | _turns(other))
    options = (
        (3.0, said, corruptions.swap_word(point.text, said, rng), "swapped word"),
        (1.2, said, corruptions.negate(point.text), "negated"),
        (5.0, said, corruptions.drop_condition(point.text), "dropped condition"),
        (3.0, both, corruptions.splice(point.text, other.text, rng), "spliced"),
        (1.2, _without_evidence(item, point), point.text, "no evidence"),
        (0.8, similar, point.text, "another conversation"),
    )
    fitting = {Claim(p, s, UNSUPPORTED, kind): weight for weight, p, s, kind in options if p and s}
    return rng.choices(list(fitting), list(fitting.values())) if fitting else []


def for_training(items: Sequence[Labelled], rng: random.Random) -> Iterator[list[Claim]]:
    """Written conversations hold most of the hard cases, so all their points are used."""
    similar = _similar_passages(items)
    for item in items:
        for index, point in enumerate(item.points):
            claims = _labelled(item, index)
            if len(claims) > 1 or is_written(item) or rng.random() < _PLAIN_POINTS:
                if len(claims) == 1 or rng.random() < _ALSO_CORRUPTED:
                    claims += _corrupted(item, point, similar.get(point), rng)
                yield claims
            if rng.random() < _RETRACTIONS:
                yield retraction(item.session, point, rng)
            if rng.random() < _BARE_ANSWERS:
                yield bare_answer(point, rng)
        share = _WRITTEN_SENTENCES if is_written(item) else _SENTENCES
        yield from (pair for pair in _sentences(item) if rng.random() < share)


def for_scoring(items: Sequence[Labelled]) -> Iterator[Claim]:
    rng, similar = random.Random(0), _similar_passages(items)
    for item in items:
        for index, point in enumerate(item.points):
            yield from _labelled(item, index)
            yield from _corrupted(item, point, similar.get(point), rng)
            yield from bare_answer(point, rng)
            if rng.random() < _RETRACTIONS:
                yield from retraction(item.session, point, rng)
        for pair in _sentences(item):
            yield from pair
