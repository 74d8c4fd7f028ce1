"""Content words: those that are not stop words."""

import re
import unicodedata
from functools import cache

from dialkpg.text.stop_words import STOP_WORDS
from dialkpg.text.words import stems

_WONT = re.compile(r"\b[Ww]on['’]t\b")  # whose first half would be the verb "won"


def plain(text: str) -> str:
    """Without accents: people type "Amelie" for "Amélie"."""
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


@cache
def stop_stems() -> frozenset[str]:
    return frozenset(stems(" ".join(STOP_WORDS - {"won"})))


def content_stems(text: str) -> list[str]:
    """Stems, less stop words and lone letters."""
    found = stems(_WONT.sub("", plain(text)))
    return [s for s in found if s not in stop_stems() and (len(s) > 1 or not "a" <= s <= "z")]
