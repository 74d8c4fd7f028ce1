"""A weighted sum of per-example loss terms, and its logging."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from fairseq import utils
from fairseq.criterions import FairseqCriterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_plugins.options import option


@dataclass
class WeightedOptions(FairseqDataclass):
    label_smoothing: float = option(0.0, "the share of each target spread over the vocabulary")


class WeightedCriterion(FairseqCriterion):
    """The sample size is the number of examples, which stays exact under `--update-freq`."""

    def __init__(self, task: Any, cfg: Any) -> None:
        super().__init__(task)
        self.cfg = cfg

    @classmethod
    def build_criterion(cls, cfg: Any, task: Any) -> Self:
        return cls(task, cfg)

    def terms(self, model: Any, sample: dict[str, Any]) -> dict[str, Tensor]:
        """`nll`, the loss terms `[B]`, and what else to log.

        `NAME_correct` gives an accuracy, `NAME_classes` (each class's count) its chance level,
        and `NAME_values` a mean.
        """
        raise NotImplementedError

    def weights(self) -> dict[str, float]:
        raise NotImplementedError

    def run(self, model: Any, sample: dict[str, Any], **side: Any) -> dict[str, Tensor]:
        inputs = sample["net_input"] | side
        terms: dict[str, Tensor] = model(
            **inputs, target=sample["target"], smoothing=self.cfg.label_smoothing
        )
        return terms

    def forward(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, int, dict[str, Any]]:
        terms = self.terms(model, sample)
        sums = {name: term.sum() for name, term in terms.items()}
        loss = sum(weight * sums[name] for name, weight in self.weights().items() if name in sums)
        assert isinstance(loss, Tensor)
        log = {
            "loss": loss.detach(),
            "nll_loss": sums.pop("nll").detach(),
            "ntokens": sample["ntokens"],
            "source_tokens": sample["net_input"]["src_lengths"].sum(),
            "nsentences": sample["nsentences"],
            "sample_size": sample["nsentences"],
        }
        for name, total in sums.items():
            if name.endswith("_correct"):
                log |= {name: total, name.replace("_correct", "_total"): len(terms[name])}
            elif name.endswith("_classes"):
                log |= {f"{name}_{k}": count for k, count in enumerate(terms[name])}
            elif name.endswith("_values"):
                log |= {name: total, name.replace("_values", "_count"): len(terms[name])}
            else:
                log[f"{name}_loss"] = total.detach()
        return loss, sample["nsentences"], log

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[Mapping[str, Any]]) -> None:
        """Losses are logged in bits, as fairseq's own are; accuracies in per cent."""
        totals = summed(logging_outputs)
        for name, total in totals.items():
            if name.endswith("loss"):
                count = totals["ntokens" if name == "nll_loss" else "sample_size"]
                metrics.log_scalar(name, total / count / math.log(2), count, round=3)
            elif name.endswith("_correct") and (count := totals[name.replace("correct", "total")]):
                metrics.log_scalar(
                    name.replace("correct", "accuracy"), 100 * total / count, count, round=1
                )
                _log_chance(name.removesuffix("_correct"), totals)
            elif name.endswith("_values") and (count := totals[name.replace("values", "count")]):
                metrics.log_scalar(name.removesuffix("_values"), total / count, count, round=3)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))
        metrics.log_speed("tps", totals["source_tokens"] + totals["ntokens"], priority=91, round=1)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def _log_chance(head: str, totals: Mapping[str, float]) -> None:
    """The commonest class's share of the interval. fairseq hides meters that start with _."""
    count = totals[f"{head}_total"]
    if classes := [name for name in totals if name.startswith(f"{head}_classes_")]:
        for name in classes:
            metrics.log_scalar(f"_{name}", 100 * totals[name] / count, count)
        metrics.log_derived(
            f"{head}_chance", lambda meters: round(max(meters[f"_{n}"].avg for n in classes), 1)
        )


def summed(logging_outputs: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Plain floats: anything else in a meter would keep a checkpoint from loading safely."""
    totals: dict[str, float] = defaultdict(float)
    for log in logging_outputs:
        for name, value in log.items():
            totals[name] += float(value)
    return dict(totals)
