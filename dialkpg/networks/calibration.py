"""Putting any encoder's cosines on the scale of MiniLM's, for which the thresholds were chosen.

Many encoders share one direction among all texts: E5 gives unrelated ones a cosine of 0.74, where
MiniLM gives 0.07. Taking enough of that direction away brings them down to MiniLM's level.
"""

import logging
from collections.abc import Callable, Sequence

import torch.nn.functional as F
from torch import Tensor

logger = logging.getLogger(__name__)

# Each pair says one thing twice, and no two pairs share a subject.
_PROBES = (
    ("How do I get my money back?", "Can I have a refund, please?"),
    ("The train leaves at noon.", "The train departs at twelve o'clock."),
    ("I forgot my password and cannot log in.", "I can't sign in because I lost my password."),
    ("Take two tablets after each meal.", "Swallow two pills once you have eaten."),
    ("Who wrote this novel?", "Who is the author of that book?"),
    ("It is going to rain tomorrow.", "The forecast for tomorrow is wet."),
    ("Our team won the final last night.", "We were victorious in yesterday's championship game."),
    ("The soup needs more salt.", "This broth is not salty enough."),
    ("My laptop will not turn on.", "The computer doesn't start."),
    ("Lions hunt in groups.", "A pride of lions catches its prey together."),
    ("The rent goes up in March.", "From March, the flat costs more each month."),
    ("She plays the violin in an orchestra.", "She is an orchestral violinist."),
    ("big", "large"),
    ("doctor", "physician"),
    ("buy", "purchase"),
    ("street", "road"),
)
_UNRELATED = 0.07  # MiniLM's mean cosine for the probes of different pairs
_TOLERANCE = 0.05  # an encoder up to this far above it is left as it is
_STEPS = 100
_LEAST_GAP = 0.45  # between the mean cosines of paraphrases and of unrelated texts


def _cosines(vectors: Tensor) -> tuple[float, float]:
    """The mean over the probes' paraphrases, and over their unrelated texts."""
    products = vectors[0::2] @ vectors[1::2].T
    alike, pairs = float(products.trace()), len(products)
    return alike / pairs, (float(products.sum()) - alike) / (pairs * (pairs - 1))


def centered(vectors: Tensor, center: Tensor | None) -> Tensor:
    return vectors if center is None else F.normalize(vectors - center, dim=-1)


def find_center(name: str, embed: Callable[[Sequence[str]], Tensor]) -> Tensor | None:
    """What to subtract from an encoder's unit vectors, if anything."""
    vectors = embed([text for pair in _PROBES for text in pair])
    center = None
    if _cosines(vectors)[1] > _UNRELATED + _TOLERANCE:
        shares = (vectors.mean(0) * step / _STEPS for step in range(_STEPS + 1))
        center = min(shares, key=lambda c: abs(_cosines(centered(vectors, c))[1] - _UNRELATED))
    alike, unrelated = _cosines(centered(vectors, center))
    if alike - unrelated < _LEAST_GAP:
        logger.warning(
            "%s: hardly tells paraphrases (cosine %.2f) from unrelated texts (%.2f), so topics "
            "and duplicates will be poor; choose a model trained for sentence similarity",
            *(name, alike, unrelated),
        )
    return center
