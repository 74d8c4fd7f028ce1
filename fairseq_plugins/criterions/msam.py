"""MSAM's loss (eq. 14)."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from torch import Tensor

from dialkpg.networks.diagnostics import salience_figures
from dialkpg.tokenization.salience import CLASSES
from fairseq_plugins.criterions.weighted import WeightedCriterion, WeightedOptions
from fairseq_plugins.options import option


@dataclass
class MsamLossOptions(WeightedOptions):
    generation_weight: float = option(1.0, "the weight of the generation loss")
    token_weight: float = option(0.5, "the weight of the token salience loss")
    utterance_weight: float = option(1.0, "the weight of the utterance salience loss")
    session_weight: float = option(0.5, "the weight of the session salience loss")


@register_criterion("msam", dataclass=MsamLossOptions)
class MsamCriterion(WeightedCriterion):
    def terms(self, model: Any, sample: dict[str, Any]) -> dict[str, Tensor]:
        labels = {level: sample[f"{level}_salience"] for level in CLASSES}
        if not hasattr(model, "network"):  # a baseline, which has no salience
            return self.run(model, sample, labels=labels)
        with salience_figures(model.network) as figures:
            terms = self.run(model, sample, labels=labels)
        for level in model.network.levels:
            terms[f"{level}_classes"] = labels[level].bincount(minlength=CLASSES[level])
        return terms | {f"{name}_values": values for name, values in figures.items()}

    def weights(self) -> dict[str, float]:
        return {name: getattr(self.cfg, f"{name}_weight") for name in ("generation", *CLASSES)}
