"""What ROUGE misses in a list: which facts it has, whether it repeats one, and what was said."""

from collections.abc import Sequence

import numpy as np

from dialkpg.metrics.claims import Claim, Said
from dialkpg.metrics.matching import Matcher
from dialkpg.metrics.measures import Measure
from dialkpg.metrics.scores import References, Scores
from dialkpg.metrics.variants import Text
from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.records import Topic


def _counts(reference: Text, hypothesis: Text, matcher: Matcher) -> list[int]:
    """Right points, points, found references, references and repeats. A repeat is not right."""
    wanted, given = list(map(Claim.of, reference)), list(map(Claim.of, hypothesis))
    facts = matcher.groups(given)
    matches = [
        {n for n, claim in enumerate(wanted) if any(matcher.same(claim, given[i]) for i in group)}
        for group in facts
    ]
    found = len(set().union(*matches))
    return [
        min(sum(map(bool, matches)), found),
        len(given),
        found,
        len(wanted),
        len(given) - len(facts),
    ]


def _f1(totals: np.ndarray) -> float:
    right, given, found, wanted = totals[:4]
    return float(200 * right * found / (right * wanted + found * given)) if right else 0.0


def point_scores(
    references: References,
    hypotheses: Sequence[Text],
    topics: Sequence[Topic] | None,
    encoder: SentenceEncoder,
) -> Scores:
    """Shares of all points, from 0 to 100. Support needs the `topics` that the lists are of."""
    matcher = Matcher(encoder)
    counts = [_counts(r[0], h, matcher) for r, h in zip(references, hypotheses, strict=True)]
    measures = {
        "point_precision": Measure.ratio([(c[0], c[1]) for c in counts], 100),
        "point_recall": Measure.ratio([(c[2], c[3]) for c in counts], 100),
        "point_f1": Measure(np.array([counts]), _f1),
        "duplicates": Measure.ratio([(c[4], c[1]) for c in counts], 100),
    }
    if topics:
        said = (Said(turn.text for turn in topic.turns) for topic in topics)
        supported = [
            (sum(words.supports(Claim.of(point)) for point in points), len(points))
            for words, points in zip(said, hypotheses, strict=True)
        ]
        measures["supported"] = Measure.ratio(supported, 100)
    return Scores(measures, f"points|encoder:{encoder.name}|average:micro")
