"""Scores of a whole test set, with a signature that says how they were computed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import regex

from dialkpg import __version__
from dialkpg.metrics.rouge import ROUGE_NAMES, rouge
from dialkpg.metrics.words import UNSPACED_SCRIPTS

Text = Sequence[str]  # a list of points, or a summary as a list of one


@dataclass(frozen=True)
class Scores:
    """Figures from 0 to 100."""

    values: dict[str, float]
    examples: int
    signature: str

    def __str__(self) -> str:
        figures = "  ".join(f"{name} {value:.2f}" for name, value in self.values.items())
        return f"{figures}  ({self.examples} examples; {self.signature})"


def _sentences(text: Text) -> Text:
    return [sentence for part in text for sentence in re.split(r"(?<=[.!?])\s+", part)]


def example_rouge(references: Sequence[Text], hypothesis: Text, points: bool) -> dict[str, float]:
    """One example's ROUGE, as the mean over its references.

    The lines of ROUGE-Lsum are the points of a list, or the sentences of a summary.
    """
    lines = list if points else _sentences
    each = [rouge(lines(reference), lines(hypothesis)) for reference in references]
    return {name: 100 * fmean(scores[name] for scores in each) for name in ROUGE_NAMES}


def _bleu(references: Sequence[Sequence[Text]], hypotheses: Sequence[Text]) -> tuple[float, str]:
    from sacrebleu.metrics import BLEU

    streams = [
        [" ".join(texts[n]) if n < len(texts) else None for texts in references]
        for n in range(max(map(len, references)))
    ]
    sample = "".join(filter(None, streams[0]))
    unspaced = 2 * len(regex.findall(f"[{UNSPACED_SCRIPTS}]", sample)) > len(sample)
    metric = BLEU(tokenize="char" if unspaced else None, force=True)
    # sacrebleu documents None as a missing reference, though its annotation leaves that out.
    result = metric.corpus_score([" ".join(text) for text in hypotheses], streams)  # type: ignore[arg-type]
    return result.score, str(metric.get_signature())


def score(references: Sequence[Sequence[Text]], hypotheses: Sequence[Text], points: bool) -> Scores:
    """Mean ROUGE F1 and corpus BLEU. An empty hypothesis scores 0 and stays in the mean."""
    each = [example_rouge(*pair, points) for pair in zip(references, hypotheses, strict=True)]
    values = {name: fmean(scores[name] for scores in each) for name in ROUGE_NAMES}
    values["bleu"], bleu_signature = _bleu(references, hypotheses)
    signature = (
        f"rouge:rouge-score|stem:porter|lines:{'points' if points else 'sentences'}|refs:mean"
        f"|dialkpg:{__version__} bleu|{bleu_signature}"
    )
    return Scores(values, len(each), signature)
