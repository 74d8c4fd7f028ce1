"""What both tasks share in training: the network's start, the step and validation."""

import argparse
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from fairseq.logging import metrics
from fairseq.models import ARCH_MODEL_REGISTRY

from dialkpg.cli.messages import one_line_errors
from dialkpg.errors import InputError
from dialkpg.files.shipped import model_path
from dialkpg.metrics.scores import example_rouge
from dialkpg.networks.bart import Bart
from dialkpg.networks.building import build_network
from dialkpg.networks.config import BartConfig
from dialkpg.networks.pretrained import load_pretrained
from dialkpg.serialization.checkpoints import Metadata, read_checkpoint
from dialkpg.serialization.exports import is_export, read_metadata
from dialkpg.serialization.tasks import POINTS
from dialkpg.text.rouge import ROUGE_NAMES
from dialkpg.tokenization.salience import EVIDENCE
from dialkpg.topic_model.model import TopicModel
from fairseq_plugins import resuming
from fairseq_plugins.compat import adam, saving, workers
from fairseq_plugins.criterions.weighted import summed
from fairseq_plugins.generator import BeamGenerator
from fairseq_plugins.tasks.generating import GeneratingTask
from fairseq_plugins.warm_start import warm_start

logger = logging.getLogger(__name__)


class ConversationTask(GeneratingTask):
    generator: ClassVar[type[Any]] = BeamGenerator
    run: Metadata | None = None  # of the model in training
    export: Metadata | None = None  # that --pretrained names
    _search_model: Any = None  # the model as --eval-rouge searches with it, until the next update
    is_warm_started = False  # the network has its weights, and must ignore fairseq's checkpoint
    _has_stepped = False

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        parser.set_defaults(**workers.defaults())

    @property
    def topic_model(self) -> TopicModel | None:
        """That of the model that is loaded or trained onward, whatever the folder holds."""
        if self.loaded:
            return self.loaded[-1].topic_model
        return (self.export and self.export.topic_model) or self.folder.topic_model

    @cached_property
    def _restored(self) -> Metadata | None:
        path, _ = resuming.checkpoint_to_restore(self.cfg)
        return read_checkpoint(path)[0] if path else None

    @property
    def stored(self) -> Metadata | None:
        """Of the model that is loaded, resumed or trained onward, if it is one of this task."""
        found = self.loaded[-1] if self.loaded else self._restored or self.export
        return found if found and found.task == self.task.name else None

    def state_dict(self) -> dict[str, Any]:
        return self.run.to_task_state() if self.run else {}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with one_line_errors():  # no decorator here: fairseq inspects this signature
            arch = getattr(cfg, "_name", None)
            if getattr(ARCH_MODEL_REGISTRY.get(arch), "task_name", None) != self.task.name:
                raise InputError(
                    f"--task {self.task.name} needs --arch {self.task.method}_tiny, _base or _large"
                )
            if self.is_training and is_export(cfg.pretrained):
                self.export = read_metadata(model_path(cfg.pretrained))
            return super().build_model(cfg, from_checkpoint)

    def build_network(self, config: BartConfig, pretrained: str) -> Bart:
        """Pretrained weights are read only when no checkpoint is about to replace them."""
        network = build_network(config)
        if not self.is_training:
            return network
        self.set_up_training()
        adam.raise_rate(network.new_parameters(), config.new_parameter_lr, self.cfg.lr[0])
        topic_model = self.topic_model if getattr(config, "needs_topic_model", False) else None
        data = self.folder.split("train").fingerprint
        has_evidence = self.folder.manifest.labels.get("token_rule") == EVIDENCE
        selects = has_evidence and "token" in getattr(config, "levels", ())
        self.run = Metadata(
            self.task.name, config, self.tokenizer, topic_model, data, pretrained, selects
        )
        path, is_new_run = resuming.checkpoint_to_restore(self.cfg)
        if path and not is_new_run:
            resuming.check_same_run(self.run, path)
        elif path or self.export:
            self.start_new_parts(
                network, warm_start(network, self.run, path or model_path(pretrained))
            )
            self.is_warm_started = path is not None
        else:
            if pretrained.lower() != "none":
                logger.info("starting from %s", pretrained)
                load_pretrained(network, pretrained, self.tokenizer)
            self.start_new_parts(network, set(network.state_dict()))
        return network

    def set_up_training(self) -> None:
        cfg = self.cfg
        if cfg.best_checkpoint_metric in ROUGE_NAMES and not cfg.maximize_best_checkpoint_metric:
            raise InputError("higher ROUGE is better: add --maximize-best-checkpoint-metric")
        if cfg.fp16:  # its optimizer takes no sparse gradient, and the summed losses overflow
            raise InputError("fairseq's --fp16 cannot train these models; use --precision bf16")
        if self.precision != "auto" and cfg.amp:
            raise InputError("--precision does not go with fairseq's --amp")
        workers.check_backend(cfg)
        saving.copy_checkpoints_atomically()

    def start_new_parts(self, network: Bart, fresh: set[str]) -> None:
        """Called once the backbone has its weights. No stored model gave those named in `fresh`."""

    @one_line_errors()
    def _check_own_rate(self, optimizer: Any) -> None:
        """Only the built optimizer tells: several of fairseq's flags wrap or replace it."""
        if self.run and self.run.config.new_parameter_lr and not adam.reads_own_rates(optimizer):
            raise InputError(
                "--new-parameter-lr has no effect here: it needs --optimizer adam, without --amp, "
                "--fp16-adam-stats or --zero-sharding"
            )

    @one_line_errors()
    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        if cfg._name != self.task.method:
            raise InputError(
                f"--task {self.task.name} needs --criterion {self.task.method}, not {cfg._name}"
            )
        return super().build_criterion(cfg, *args, **kwargs)

    def train_step(
        self,
        sample: dict[str, Any],
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> Any:
        if not self._has_stepped:
            self._check_own_rate(optimizer)
        self._search_model, self._has_stepped = None, True
        model.train()
        model.set_num_updates(update_num)
        workers.seed_dropout(self.cfg.seed, update_num, sample)
        with self._precision(sample):
            loss, sample_size, log = criterion(model, self.prepare(sample, generating=False))
        if sample.get("is_filler"):
            loss, sample_size, log = loss * 0, 0, {name: 0 * value for name, value in log.items()}
        optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, sample_size, log

    @one_line_errors()
    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        if sample["target"] is None:
            raise InputError(f"{self.folder.path}: this split has no references to validate on")
        with self._precision(sample):
            sample = self.prepare(sample, generating=False)
            loss, sample_size, log = super().valid_step(sample, model, criterion)
        if self.cfg.eval_rouge or self.cfg.best_checkpoint_metric in ROUGE_NAMES:
            log |= summed(list(self._rouge(sample, model)))
        return loss, sample_size, log

    def _rouge(self, sample: dict[str, Any], model: Any) -> Iterator[dict[str, float]]:
        self._search_model = self._search_model or self.for_search(model)
        options = replace(
            self.search, beam=self.cfg.eval_rouge_beam, repeat_points=self.repeat_points
        )
        found = self.inference_step(self.generator(self._search_model, options), [model], sample)
        for target, (best, *_) in zip(sample["target"], found, strict=True):
            reference, hypothesis = (
                self.tokenizer.decode_parts(ids.tolist(), "point")
                for ids in (target, best["tokens"])
            )
            yield example_rouge([reference], hypothesis, points=self.task is POINTS)

    def reduce_metrics(self, logging_outputs: Sequence[Mapping[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        totals = summed(logging_outputs)
        for name in filter(totals.__contains__, ROUGE_NAMES):
            metrics.log_scalar(
                name, totals[name] / totals["nsentences"], totals["nsentences"], round=2
            )
