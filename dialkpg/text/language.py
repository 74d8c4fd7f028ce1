"""Telling users when their text is not in the models' language."""

import logging
from collections.abc import Iterable

from dialkpg.records import Turn
from dialkpg.text.stop_words import STOP_WORDS
from dialkpg.text.words import words

logger = logging.getLogger(__name__)

_ENOUGH_WORDS = 15
_STOP_WORD_SHARE = 0.2  # English chat has about 0.5


def warn_if_not_english(turns: Iterable[Turn]) -> None:
    total = english = 0
    for turn in turns:
        said = list(filter(str.isalpha, words(turn.text)))
        total += len(said)
        english += sum(word in STOP_WORDS and (len(word) > 1 or word in "ai") for word in said)
    if total >= _ENOUGH_WORDS and english < _STOP_WORD_SHARE * total:
        logger.warning("this text is mostly not English; the models and rules are for English")
