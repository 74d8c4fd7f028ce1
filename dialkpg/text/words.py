"""The words that ROUGE and the salience labels count."""

import re
from collections.abc import Iterator

import regex

from dialkpg.text import stemmers

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# rouge-score keeps runs of a-z and 0-9 alone, so it scores Russian or Chinese 0. The same for
# Latin script; besides, a word of any other script, or a letter where words have no spaces.
_WORD = regex.compile(
    rf"[A-Za-z0-9]+|[[{UNSPACED_SCRIPTS}]&&\p{{L}}]"
    rf"|(?:[\p{{L}}--[\p{{Latin}}\p{{Common}}{UNSPACED_SCRIPTS}]]\p{{M}}*)+",
    regex.VERSION1,
)
_ASCII_WORD = re.compile("[a-z0-9]+")  # the same for ASCII text, and faster


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text.lower())


def word_spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Each word, with its range of characters."""
    return ((match[0].lower(), *match.span()) for match in _WORD.finditer(text))


def stems(text: str) -> list[str]:
    """Porter stems, as in rouge-score."""
    return list(map(stemmers.rouge_score(), words(text)))
