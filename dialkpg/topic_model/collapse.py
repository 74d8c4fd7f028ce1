"""Whether a fit's topics tell dialogues apart."""

import logging
import math

from dialkpg.networks.diagnostics import entropy, spread
from dialkpg.topic_model.model import LatentTopics

logger = logging.getLogger(__name__)

_LEAST_SPREAD = 0.5
_MOST_ENTROPY = 0.9  # of a uniform distribution's
_LARGEST_SHARE = 0.9


def log_collapse(labels: LatentTopics) -> bool:
    """Log the latents' spread and the distributions' entropy, and tell if they have collapsed.

    Even shares prove nothing: near-identical latents can still fall evenly among the topics.
    """
    count, topics = labels.distribution.shape
    width, bits = spread(labels.latent), float(entropy(labels.distribution).mean())
    largest = int(labels.distribution.argmax(1).bincount().max()) / count
    logger.info(
        "topics: spread %.2f of 1, entropy %.2f of %.2f bits", width, bits, math.log2(topics)
    )
    signs = {
        "the latents are nearly the same for all dialogues": width < _LEAST_SPREAD,
        "the distributions are nearly uniform": bits > _MOST_ENTROPY * math.log2(topics) > 0,
        f"one topic takes {largest:.0%} of the dialogues": topics > 1 and largest > _LARGEST_SHARE,
    }
    if found := [sign for sign, holds in signs.items() if holds]:
        logger.warning("the topics have collapsed: %s", "; ".join(found))
    return bool(found)
