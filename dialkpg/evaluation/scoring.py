"""The chosen metrics, for any system of an evaluation. Models load once, and only if needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from dialkpg.errors import InputError
from dialkpg.evaluation.examples import Evaluation
from dialkpg.metrics.measures import Measure
from dialkpg.metrics.scores import Scores, score
from dialkpg.metrics.variants import Text
lazy from dialkpg.metrics.bartscore import BartScorer
lazy from dialkpg.metrics.points import point_scores
lazy from dialkpg.networks.sentence_encoder import SentenceEncoder


@dataclass(frozen=True)
class Scorer:
    evaluation: Evaluation
    rouge: str = "rouge-score"
    point_metrics: bool = False
    bartscore: str | None = None  # the direction: hyp-to-ref, ref-to-hyp or source-to-hyp
    precision: str = "auto"

    def __post_init__(self) -> None:
        if self.point_metrics and not self.evaluation.points:
            raise InputError("--point-metrics is for lists of points, and these are summaries")

    @cached_property
    def _bart(self) -> BartScorer:
        return BartScorer(self.precision)

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        return SentenceEncoder(precision="fp32")

    def _bartscore(self, outputs: Sequence[Text]) -> Scores:
        """Several references give their mean."""
        others: Sequence[Sequence[Text]] = self.evaluation.references.examples
        if self.bartscore == "source-to-hyp":
            topics = self.evaluation.require_inputs("--bartscore source-to-hyp")
            others = [[[f"{t.speaker}: {t.text}" for t in topic.turns]] for topic in topics]
        ours = [" ".join(text) for text, texts in zip(outputs, others, strict=True) for _ in texts]
        theirs = [" ".join(text) for texts in others for text in texts]
        pair = (ours, theirs) if self.bartscore == "hyp-to-ref" else (theirs, ours)
        values = iter(self._bart(*pair))
        measure = Measure.mean([fmean([next(values) for _ in texts]) for texts in others])
        return Scores({"bartscore": measure}, f"bartscore|{self.bartscore}|{self._bart.signature}")

    def _run(self, outputs: Sequence[Text]) -> Scores:
        evaluation, references = self.evaluation, self.evaluation.references.examples
        scores = score(references, outputs, evaluation.points, self.rouge)
        if self.bartscore:
            scores |= self._bartscore(outputs)
        if self.point_metrics:
            scores |= point_scores(references, outputs, evaluation.inputs, self._encoder)
        return scores

    def __call__(self, system: str) -> Scores:
        return Scores.of_runs(list(map(self._run, self.evaluation.systems[system])))
