"""ROUGE as three tools compute it. They differ in their words and in what they call ROUGE-L."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from dialkpg.text import stemmers
from dialkpg.text.rouge import ngram_f1, ngrams, summary_level_f1
from dialkpg.text.words import stems, words

Text = Sequence[str]  # a list of points, or a summary as a list of one
Lines = list[list[str]]

_PY_ROUGE_WORDS = 100
# NLTK's tokenizer, which py-rouge calls, splits these after their third letter.
_CONTRACTIONS = re.compile(r"\b(gim(?=me\b)|gon(?=na\b)|got(?=ta\b)|lem(?=me\b)|wan(?=na\b))")


def _rouge_score_words(lines: Text) -> Lines:
    return list(map(stems, lines))


def _py_rouge_words(lines: Text) -> Lines:
    room, result = _PY_ROUGE_WORDS, []
    for line in lines:
        kept = line.split()[:room]
        room -= len(kept)
        said = _CONTRACTIONS.sub(r"\1 ", " ".join(words(" ".join(kept)))).split()
        result.append(list(map(stemmers.py_rouge(), said)))
    return result


def _perl_words(lines: Text) -> Lines:
    return [list(map(stemmers.perl(), words(line))) for line in lines]


def files2rouge_line(text: Text) -> str:
    """The tool ends a sentence at " . ", loses what follows "<", and refuses an empty line."""
    return " . ".join(text).replace("<", " ").strip() or "."


def sentences(text: Text) -> Text:
    return [sentence for part in text for sentence in re.split(r"(?<=[.!?])\s+", part)]


@dataclass(frozen=True)
class Variant:
    signature: str
    words: Callable[[Text], Lines]
    own_lines: Callable[[Text], Text] | None = None  # those of the tool's ROUGE-L, if not one
    exponent: float = 1.0  # on ROUGE-L's precision and recall

    def __call__(self, reference: Text, hypothesis: Text, points: bool) -> dict[str, float]:
        """F1 scores (0-1). The lines of ROUGE-Lsum are points, or a summary's sentences."""
        lines = [
            self.words(text if points else sentences(text)) for text in (reference, hypothesis)
        ]
        wanted, found = (list(chain(*text)) for text in lines)
        own = [[wanted], [found]]
        if self.own_lines:
            own = [self.words(self.own_lines(text)) for text in (reference, hypothesis)]
        return {
            "rouge1": ngram_f1(ngrams(wanted, 1), ngrams(found, 1)),
            "rouge2": ngram_f1(ngrams(wanted, 2), ngrams(found, 2)),
            "rougeL": summary_level_f1(own[0], own[1], self.exponent),
            "rougeLsum": summary_level_f1(lines[0], lines[1], self.exponent),
        }


VARIANTS = {
    "rouge-score": Variant("rouge-score|stem:porter", _rouge_score_words),
    "py-rouge": Variant(
        "py-rouge|stem:wordnet+porter|words:100|rougeL:INFLATED-by-exponent-1/1.2",
        _py_rouge_words,
        exponent=1 / 1.2,
    ),
    "files2rouge": Variant(
        "files2rouge|stem:rouge-1.5.5",
        _perl_words,
        lambda text: files2rouge_line(text).split(" . "),
    ),
}
