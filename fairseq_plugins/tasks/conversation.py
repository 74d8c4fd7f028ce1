"""What both tasks share: data, the network's start, precision, validation and generation."""

import argparse
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import Any, ClassVar

import torch
from fairseq.logging import metrics
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.sequence_scorer import SequenceScorer
from fairseq.tasks import FairseqTask
from torch import Tensor

from dialkpg.checkpoints import Description, build_network
from dialkpg.errors import InputError, one_line_errors
from dialkpg.export.folder import is_export, read_description
from dialkpg.metrics.rouge import ROUGE_NAMES
from dialkpg.metrics.scores import example_rouge
from dialkpg.networks.bart import Bart, BartConfig
from dialkpg.networks.precision import PRECISIONS, autocast, searching
from dialkpg.networks.pretrained import load_pretrained
from dialkpg.repeats import without_last_repeat
from dialkpg.search import SearchOptions
from dialkpg.shipped import located
from dialkpg.topics.model import TopicModel
from fairseq_plugins import adam, resuming, saving, workers
from fairseq_plugins.criterions.weighted import summed
from fairseq_plugins.data.dataset import ConversationDataset
from fairseq_plugins.data.dictionary import SourceDictionary, TextDictionary
from fairseq_plugins.data.folder import DICTIONARY, Folder
from fairseq_plugins.generator import BeamGenerator, search_options
from fairseq_plugins.options import chosen
from fairseq_plugins.stock_generator import StockGenerator
from fairseq_plugins.tasks.task_options import TaskOptions

logger = logging.getLogger(__name__)


class ConversationTask(FairseqTask):
    name: ClassVar[str]
    method: ClassVar[str]  # the criterion's name, and the first part of the archs'
    search: ClassVar[SearchOptions]
    generator: ClassVar[type[Any]] = BeamGenerator

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        help_ = "stop as soon as --beam hypotheses have ended, as fairseq's own tasks do"
        parser.add_argument("--early-stop", dest="no_early_stop", action="store_false", help=help_)
        parser.set_defaults(
            **asdict(replace(cls.search, repeat_points=False)), scoring="dialkpg", num_workers=0
        )
        parser.set_defaults(**workers.defaults())

    @one_line_errors()
    def __init__(self, cfg: TaskOptions, **_unused: Any) -> None:
        super().__init__(cfg)
        self.precision = chosen(cfg, "precision", PRECISIONS)
        if cfg.bf16:
            raise InputError("fairseq's --bf16 is for TPUs; use --precision bf16")
        self.folder = Folder(cfg.data, self.name)
        self.tokenizer = self.folder.tokenizer
        self.repeat_points = self.search.repeat_points or cfg.repeat_points
        self.separator = self.tokenizer.vocabulary.marker("point")
        dictionary = str(self.folder.path / DICTIONARY)
        self._source_dictionary = SourceDictionary.open(dictionary, self.tokenizer)
        self._target_dictionary = TextDictionary.open(dictionary, self.tokenizer)
        self.is_training = True  # until a checkpoint brings its own state
        self.loaded: list[Description] = []  # of the checkpoints to generate or validate with
        self.run: Description | None = None  # of the model in training
        self.export: Description | None = None  # that --pretrained names
        self._lines_read = 0  # by fairseq-interactive
        self._filled_lines: list[int] = []  # of its latest buffer, those that are not blank

    @property
    def source_dictionary(self) -> TextDictionary:
        return self._source_dictionary

    @property
    def target_dictionary(self) -> TextDictionary:
        return self._target_dictionary

    @property
    def topic_model(self) -> TopicModel | None:
        """That of the model that is loaded or trained onward, whatever the folder holds."""
        model = self.loaded[-1] if self.loaded else self.export
        return model.topic_model if model else self.folder.topic_model

    def state_dict(self) -> dict[str, Any]:
        return self.run.to_task_state() if self.run else {}

    @one_line_errors()
    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        saved = Description.from_task_state(state_dict, "the checkpoint")
        resuming.check_compatible(saved, self.name, self.tokenizer, "the checkpoint")
        self.loaded.append(saved)
        self.is_training = False

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with one_line_errors():  # no decorator here: fairseq inspects this signature
            arch = getattr(cfg, "_name", None)
            if getattr(ARCH_MODEL_REGISTRY.get(arch), "task_name", None) != self.name:
                raise InputError(
                    f"--task {self.name} needs --arch {self.method}_tiny, _base or _large"
                )
            if self.is_training and is_export(cfg.pretrained):
                self.export = read_description(located(cfg.pretrained))
            return super().build_model(cfg, from_checkpoint)

    def build_network(self, config: BartConfig, pretrained: str) -> Bart:
        """Pretrained weights are read only when no checkpoint is about to replace them."""
        network = build_network(config)
        if not self.is_training:
            return network
        self.set_up_training()
        topic_model = self.topic_model if getattr(config, "needs_topic_model", False) else None
        data = self.folder.split("train").fingerprint
        self.run = Description(self.name, config, self.tokenizer, topic_model, data, pretrained)
        if resuming.will_restore(self.cfg, self.run):
            return network
        if self.export:
            resuming.start_from_export(network, self.run)
        else:
            self.start_network(network, pretrained)
        return network

    def set_up_training(self) -> None:
        cfg = self.cfg
        if cfg.best_checkpoint_metric in ROUGE_NAMES and not cfg.maximize_best_checkpoint_metric:
            raise InputError("higher ROUGE is better: add --maximize-best-checkpoint-metric")
        if self.precision != "auto" and (cfg.amp or cfg.fp16):
            raise InputError("--precision does not go with fairseq's --fp16 or --amp")
        workers.check_backend(cfg)
        saving.copy_checkpoints_whole()

    def start_network(self, network: Bart, pretrained: str) -> None:
        if pretrained.lower() != "none":
            logger.info("starting from %s", pretrained)
            load_pretrained(network, pretrained, self.tokenizer)

    @one_line_errors()
    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        if cfg._name != self.method:
            raise InputError(f"--task {self.name} needs --criterion {self.method}, not {cfg._name}")
        return super().build_criterion(cfg, *args, **kwargs)

    @one_line_errors()
    def load_dataset(self, split: str, *_args: Any, **_kwargs: Any) -> None:
        # fairseq-train asks for the validation split even when it is told not to validate.
        is_unused = self.is_training and self.cfg.disable_validation
        if split in self.folder.manifest.splits or not is_unused:
            fills = (
                self.is_training
                and split == self.cfg.train_subset
                and self.cfg.distributed_world_size > 1
            )
            self.datasets[split] = ConversationDataset(self.folder.columns(split), fills=fills)

    def get_batch_iterator(self, dataset: ConversationDataset, **options: Any) -> Any:
        if self.cfg.num_shards > 1 and not self.is_training and dataset in self.datasets.values():
            options |= {"num_shards": self.cfg.num_shards, "shard_id": self.cfg.shard_id}
        return super().get_batch_iterator(dataset, **options)

    def line_source(self, line: str, place: str) -> list[int]:
        """The tokens for one line of `fairseq-interactive`."""
        raise NotImplementedError

    @one_line_errors()
    def get_interactive_tokens_and_lengths(
        self, lines: Sequence[str], _encode: Any
    ) -> tuple[list[Tensor], list[int]]:
        first, self._lines_read = self._lines_read + 1, self._lines_read + len(lines)
        texts = [line.removeprefix("\ufeff") for line in lines]
        self._filled_lines = [i for i, text in enumerate(texts) if text]
        sources = [
            self.line_source(texts[i], f"input line {first + i}") for i in self._filled_lines
        ]
        return list(map(torch.tensor, sources)), list(map(len, sources))

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], _lengths: list[int], constraints: Tensor | None = None
    ) -> ConversationDataset:
        extra = {} if constraints is None else {"constraints": constraints[self._filled_lines]}
        return ConversationDataset({"source": src_tokens, **extra}, ids=self._filled_lines)

    @one_line_errors()
    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        options = search_options(args, self.repeat_points)
        if options and len(models) == 1:
            return BeamGenerator(options)
        logger.info("using fairseq's generator for these options")
        separator = None if self.repeat_points else self.separator
        stock = partial(StockGenerator, no_early_stop=args.no_early_stop, separator=separator)
        return super().build_generator(models, args, seq_gen_cls=stock, **kwargs)

    def prepare(self, sample: dict[str, Any], generating: bool) -> dict[str, Any]:
        """The sample with any inputs that the network needs besides tokens."""
        return sample

    def _precision(self, sample: dict[str, Any]) -> torch.autocast:
        """`auto` leaves fairseq's own `--fp16` and `--amp` in charge."""
        device = sample["net_input"]["src_tokens"].device
        if self.precision == "auto" and (self.cfg.amp or self.cfg.fp16):
            return torch.autocast(device.type, enabled=self.cfg.amp)
        return autocast(self.precision, device)

    def _search_precision(
        self, generator: Any, models: Sequence[Any], sample: dict[str, Any]
    ) -> AbstractContextManager[None]:
        """Scoring a reference is no search, and stays out of int8."""
        device = sample["net_input"]["src_tokens"].device
        networks = [getattr(model, "network", None) for model in models]
        shapes = {
            network.config.shape if isinstance(network, Bart) else None for network in networks
        }
        if device.type != "cpu" or self.cfg.fp16 or isinstance(generator, SequenceScorer):
            return nullcontext()
        shape, *others = shapes
        return searching(self.precision, device, shape) if shape and not others else nullcontext()

    def train_step(
        self,
        sample: dict[str, Any],
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> Any:
        adam.fuse(optimizer)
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
        generator = self.generator(
            replace(self.search, beam=self.cfg.eval_rouge_beam, repeat_points=self.repeat_points)
        )
        found = self.inference_step(generator, [model], sample)
        for target, (best, *_) in zip(sample["target"], found, strict=True):
            reference, hypothesis = (
                self.tokenizer.decode_parts(ids.tolist(), "point")
                for ids in (target, best["tokens"])
            )
            yield example_rouge([reference], hypothesis, points=self.name == "dialkpg")

    def reduce_metrics(self, logging_outputs: Sequence[Mapping[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        totals = summed(logging_outputs)
        for name in filter(totals.__contains__, ROUGE_NAMES):
            metrics.log_scalar(
                name, totals[name] / totals["nsentences"], totals["nsentences"], round=2
            )

    @one_line_errors()
    def inference_step(
        self, generator: Any, models: Any, sample: dict[str, Any], **kwargs: Any
    ) -> Any:
        with self._precision(sample), self._search_precision(generator, models, sample):
            sample = self.prepare(sample, generating=True)
            found = super().inference_step(generator, models, sample, **kwargs)
        if not (self.repeat_points or isinstance(generator, SequenceScorer)):
            for hypothesis in chain(*found):
                keep = without_last_repeat(hypothesis["tokens"], self.separator)
                hypothesis.update({k: hypothesis[k][keep] for k in ("tokens", "positional_scores")})
        return found
