"""The closing line of `fairseq-generate`, computed on real text without markers."""

from dataclasses import dataclass

from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer

from dialkpg.metrics.scores import Scores, score
from dialkpg.readers.outputs import from_lines


@dataclass
class TextScorerConfig(FairseqDataclass):
    pass


@register_scorer("dialkpg", dataclass=TextScorerConfig)
class TextScorer(BaseScorer):
    def _scores(self) -> Scores:
        references, hypotheses = from_lines(self.ref, "T"), from_lines(self.pred, "D")
        outputs = [texts[0] for texts in hypotheses.examples]
        return score(references.examples, outputs, bool(references.points or hypotheses.points))

    def score(self) -> float:
        return self._scores().values["bleu"]

    def result_string(self) -> str:
        return str(self._scores()) if self.ref else "no examples"
