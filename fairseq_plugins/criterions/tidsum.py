"""TIDSum's loss (eq. 4)."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from torch import Tensor

from dialkpg.networks.diagnostics import entropy
from dialkpg.tokenization.vocabulary import PAD
from fairseq_plugins.criterions.weighted import WeightedCriterion, WeightedOptions
from fairseq_plugins.options import chosen, option

_REDUCTIONS = ("sum", "mean")


@dataclass
class TidsumLossOptions(WeightedOptions):
    topic_weight: float = option(0.75, "lambda, the weight of the topic loss")
    generation_loss: str = option("sum", "over a summary's tokens", _REDUCTIONS)
    topclus_weight: float = option(1.0, "the weight of TopClus's loss in single-stage training")


@register_criterion("tidsum", dataclass=TidsumLossOptions)
class TidsumCriterion(WeightedCriterion):
    def __init__(self, task: Any, cfg: Any) -> None:
        super().__init__(task, cfg)
        self.per_token = chosen(cfg, "generation_loss", _REDUCTIONS) == "mean"

    def terms(self, model: Any, sample: dict[str, Any]) -> dict[str, Tensor]:
        terms = self.run(model, sample, topic_distribution=sample.get("topic_distribution"))
        if self.per_token:
            terms["generation"] = terms["generation"] / (sample["target"] != PAD).sum(1)
        if (wanted := terms.pop("topic_distribution", None)) is not None:
            terms["topic_classes"] = wanted.argmax(1).bincount(minlength=wanted.size(1))
            terms["topic_entropy_values"] = entropy(wanted)
        return terms

    def weights(self) -> dict[str, float]:
        return {"generation": 1, "topic": self.cfg.topic_weight, "topclus": self.cfg.topclus_weight}
