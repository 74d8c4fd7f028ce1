"""Scores of a whole test set, with a signature that says how they were computed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
import regex
lazy from sacrebleu.metrics import BLEU

from dialkpg import __version__
from dialkpg.metrics.measures import Measure
from dialkpg.metrics.variants import VARIANTS, Text
from dialkpg.text.rouge import ROUGE_NAMES
from dialkpg.text.words import UNSPACED_SCRIPTS

References = Sequence[Sequence[Text]]  # for each example, one or more


@dataclass(frozen=True)
class Scores:
    measures: dict[str, Measure]
    signature: str

    @classmethod
    def of_runs(cls, runs: Sequence[Scores]) -> Scores:
        merged = {n: Measure.of_runs([run.measures[n] for run in runs]) for n in runs[0].measures}
        return cls(merged, runs[0].signature + f" runs:{len(runs)}" * (len(runs) > 1))

    def __or__(self, other: Scores) -> Scores:
        return Scores(self.measures | other.measures, f"{self.signature} {other.signature}")

    @property
    def values(self) -> dict[str, float]:
        return {name: measure.value for name, measure in self.measures.items()}

    @property
    def examples(self) -> int:
        return int(next(iter(self.measures.values())).statistics.shape[1])

    def __str__(self) -> str:
        figures = "  ".join(f"{name} {shown(measure)}" for name, measure in self.measures.items())
        return f"{figures}  ({self.examples} examples; {self.signature})"


def shown(measure: Measure) -> str:
    """With the standard deviation over runs, where there are several."""
    runs = measure.by_run()
    return f"{measure.value:.2f}" + (f" ±{stdev(runs):.2f}" if len(runs) > 1 else "")


def reference_hash(references: References) -> str:
    """Names a test set, in any order: scores compare only where it is the same."""
    return hashlib.sha256("".join(sorted(map(json.dumps, references))).encode()).hexdigest()[:12]


def example_rouge(
    references: Sequence[Text], hypothesis: Text, points: bool, variant: str = "rouge-score"
) -> dict[str, float]:
    """One example's ROUGE (0-100), as the mean over its references."""
    each = [VARIANTS[variant](reference, hypothesis, points) for reference in references]
    return {name: 100 * fmean(scores[name] for scores in each) for name in ROUGE_NAMES}


def _bleu(references: References, hypotheses: Sequence[Text]) -> Scores:
    sample = "".join(" ".join(texts[0]) for texts in references)
    unspaced = 2 * len(regex.findall(f"[{UNSPACED_SCRIPTS}]", sample)) > len(sample)
    metric = BLEU(tokenize="char" if unspaced else None, force=True)
    each = [
        metric.corpus_score([" ".join(hypothesis)], [[" ".join(text)] for text in texts])
        for texts, hypothesis in zip(references, hypotheses, strict=True)
    ]
    if len(set(map(len, references))) > 1:
        metric.num_refs = -1  # sacrebleu's "var"

    def of_totals(totals: np.ndarray) -> float:
        length, reference_length, *counts = map(int, totals)
        return BLEU.compute_bleu(counts[:4], counts[4:], length, reference_length, "exp").score

    statistics = np.array([[[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in each]])
    return Scores({"bleu": Measure(statistics, of_totals)}, f"bleu|{metric.get_signature()}")


def score(
    references: References, hypotheses: Sequence[Text], points: bool, variant: str = "rouge-score"
) -> Scores:
    """Mean ROUGE F1 and corpus BLEU. An empty hypothesis scores 0 and stays in the mean."""
    pairs = zip(references, hypotheses, strict=True)
    each = [example_rouge(*pair, points, variant) for pair in pairs]
    signature = (
        f"rouge:{VARIANTS[variant].signature}|lines:{'points' if points else 'sentences'}"
        f"|refs:mean|references:{reference_hash(references)}|dialkpg:{__version__}"
    )
    measures = {name: Measure.mean([scores[name] for scores in each]) for name in ROUGE_NAMES}
    return Scores(measures, signature) | _bleu(references, hypotheses)
