"""The task `baseline`: BertSum and Transformers' models, on a folder of the task `dialkpg`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import torch
from fairseq.models import MODEL_DATACLASS_REGISTRY
from fairseq.tasks import FairseqTask, register_task
from torch import Tensor

from dialkpg.cli.messages import one_line_errors
from dialkpg.errors import InputError
from dialkpg.networks.weights import read_torch_file
from dialkpg.search.beam import Hypothesis
from dialkpg.serialization.checkpoints import BASELINE_KEY, FORMAT_VERSION, check_version
from dialkpg.tokenization.sequences import target, topic_from_tokens
from fairseq_plugins import resuming
from fairseq_plugins.generator import BeamGenerator, search_options
from fairseq_plugins.tasks.points import PointsTask
from fairseq_plugins.tasks.task_options import TaskOptions

_ARCHS = ("bertsum", "transformers")


class TextGenerator(BeamGenerator):
    """A baseline's points as the folder's tokens. It has no scores, and reports 0."""

    def search(self, model: Any, inputs: dict[str, Tensor]) -> list[list[Hypothesis]]:
        topics = [topic_from_tokens(model.tokenizer, s) for s in inputs["src_tokens"].tolist()]
        lists = model.system.points(topics, self.options)
        found = (torch.tensor(target(points, model.tokenizer)) for points in lists)
        return [[Hypothesis(tokens, 0.0, torch.zeros(len(tokens)))] for tokens in found]


@register_task("baseline", dataclass=TaskOptions)
class BaselineTask(PointsTask):
    generator = TextGenerator
    # Transformers searches on while any beam could win, so a higher penalty lets loops win.
    search = replace(PointsTask.search, lenpen=1.0)
    _state: Mapping[str, Any] = {}

    def state_dict(self) -> dict[str, Any]:
        return {BASELINE_KEY: self._state}

    @one_line_errors()
    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if BASELINE_KEY not in state_dict:
            raise InputError("the checkpoint: was not trained for --task baseline")
        check_version(state_dict[BASELINE_KEY]["format"], "the checkpoint")
        self.is_training = False

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with one_line_errors():
            if (arch := getattr(cfg, "_name", None)) not in _ARCHS:
                raise InputError(f"--task baseline needs --arch {' or '.join(_ARCHS)}")
            if self.is_training:
                self.set_up_training()
                names = [field.name for field in fields(MODEL_DATACLASS_REGISTRY[arch])]
                self._start({name: getattr(cfg, name) for name in names})
            return FairseqTask.build_model(self, cfg, from_checkpoint)

    def _start(self, model: dict[str, Any]) -> None:
        data = self.folder.split("train").fingerprint
        self._state = {"format": FORMAT_VERSION, "model": model, "data": data}
        path, fine_tuning = resuming.checkpoint_to_restore(self.cfg)
        if (
            path
            and not fine_tuning
            and read_torch_file(path).get("task_state") != self.state_dict()
        ):
            raise InputError(
                f"{path}: is from a run with other data or options; use a new --save-dir"
            )

    @one_line_errors()
    def build_generator(self, models: Sequence[Any], args: Any, **_unused: Any) -> TextGenerator:
        options = search_options(args, self.repeat_points)
        if not options or options.max_len_a or args.nbest > 1 or len(models) > 1:
            raise InputError(
                "a baseline takes one checkpoint, and only --beam, --min-len, --max-len-b, "
                "--lenpen, --no-repeat-ngram-size and --early-stop"
            )
        return TextGenerator(models[0], options)
