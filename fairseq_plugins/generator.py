"""The library's beam search as a fairseq generator, and which flags it can serve."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from fairseq.dataclass.configs import GenerationConfig
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.search import SearchOptions
from dialkpg.search.beam import Hypothesis, beam_search
from dialkpg.search.parallel import map_batches
from dialkpg.tokenization.vocabulary import EOS

_OURS = [field.name for field in fields(SearchOptions) if field.name != "repeat_points"]
# Flags that take effect outside the generator, or that ours reads besides `_OURS`
_NEUTRAL = {"_name", "nbest", "unnormalized", "sacrebleu", "no_seed_provided"}
_UNSUPPORTED = ("print_alignment", "print_step", "retain_iter_history", "retain_dropout")


def search_options(args: Any, repeat_points: bool) -> SearchOptions | None:
    """The options for our search, or None if a flag is set that only fairseq's can honour."""
    for name in _UNSUPPORTED:
        if getattr(args, name):
            raise InputError(f"--{name.replace('_', '-')} does not work with these models")
    defaults = GenerationConfig()
    for name in {field.name for field in fields(defaults)} - _NEUTRAL - set(_OURS):
        if getattr(args, name) != getattr(defaults, name):
            return None
    options = SearchOptions(
        **{name: getattr(args, name) for name in _OURS}, repeat_points=repeat_points
    )
    return replace(options, lenpen=0.0) if args.unnormalized else options


def _in_fairseqs_form(hypothesis: Hypothesis) -> dict[str, Any]:
    scores = {"score": hypothesis.score, "positional_scores": hypothesis.token_scores}
    return {"tokens": hypothesis.tokens, **scores, "attention": None, "alignment": None}


class BeamGenerator:
    eos = EOS

    def __init__(self, model: Any, options: SearchOptions) -> None:
        self.model = model
        self.options = options

    def generate(
        self, _models: Sequence[Any], sample: dict[str, Any], **_unused: Any
    ) -> list[list[dict[str, Any]]]:
        found = self.search(self.model, sample["net_input"])
        return [list(map(_in_fairseqs_form, hypotheses)) for hypotheses in found]

    def search(self, model: Any, inputs: dict[str, Tensor]) -> list[list[Hypothesis]]:
        def run(batch: list[int]) -> list[list[Hypothesis]]:
            own = {name: value[batch] for name, value in inputs.items()}
            memory = model.encoder.forward_non_torchscript(own).memory
            return beam_search(model.network, memory, own["src_lengths"], self.options)

        lengths = inputs["src_lengths"]
        found = map_batches(run, lengths.tolist(), lengths.device)
        return [found[i] for i in range(len(lengths))]
