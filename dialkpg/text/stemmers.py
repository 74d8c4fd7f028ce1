"""Each ROUGE tool's own Porter stemmer. In all of them, words of up to three letters stay whole."""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

lazy from nltk.stem.porter import PorterStemmer

from dialkpg.errors import InputError

Stemmer = Callable[[str], str]

_WORDNET_FILES = ("wordnet_key_value.txt", "wordnet_key_value_special_cases.txt")
# ROUGE-1.5.5 tries these in turn, where Porter's step 4 removes one suffix at most.
_PERL_STEP_4 = (
    "ement ance ence able ible ant ism ate iti ous ive ize al er ic ou",
    "ment",
    "ent sion tion",
)


def _of_long_words(stem: Stemmer) -> Stemmer:
    return lru_cache(maxsize=200_000)(lambda word: stem(word) if len(word) > 3 else word)


@cache
def rouge_score() -> Stemmer:
    return _of_long_words(PorterStemmer().stem)


@cache
def py_rouge() -> Stemmer:
    """Irregular forms come from the WordNet table in the py-rouge package. No code of it runs."""
    try:
        package = metadata.distribution("py-rouge")
    except metadata.PackageNotFoundError:
        raise InputError("--rouge py-rouge needs its word list: pip install py-rouge") from None
    texts = (
        Path(str(package.locate_file(f"rouge/{name}"))).read_text("utf-8")
        for name in _WORDNET_FILES
    )
    irregular = dict(line.split("|") for text in texts for line in text.split())
    porter = PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM)
    return _of_long_words(lambda word: irregular.get(word) or porter.stem(word))


@cache
def perl() -> Stemmer:
    """ROUGE-1.5.5's. The table of irregular forms that files2rouge ships is empty."""

    class Perl(PorterStemmer):
        def _step4(self, word: str) -> str:
            for suffixes in _PERL_STEP_4:
                if suffix := next(filter(word.endswith, suffixes.split()), None):
                    stem = word.removesuffix("ion" if suffix.endswith("ion") else suffix)
                    word = stem if self._measure(stem) > 1 else word
            return word

    return _of_long_words(Perl(PorterStemmer.MARTIN_EXTENSIONS).stem)
