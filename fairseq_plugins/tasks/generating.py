"""What both tasks share outside training: the folder, checkpoints, precision and generation."""

import argparse
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import Any, ClassVar

import torch
from fairseq.sequence_scorer import SequenceScorer
from fairseq.tasks import FairseqTask
from torch import Tensor

from dialkpg.cli.messages import one_line_errors
from dialkpg.errors import InputError
from dialkpg.networks.backends import TORCH, quantized, searches_in_int8
from dialkpg.networks.precision import PRECISIONS, autocast
from dialkpg.search import SearchOptions
from dialkpg.search.repeats import without_last_repeat
from dialkpg.serialization.checkpoints import Metadata
from dialkpg.serialization.tasks import Task
from fairseq_plugins import resuming
from fairseq_plugins.compat.generator import StockGenerator
from fairseq_plugins.data.dataset import ConversationDataset
from fairseq_plugins.data.dictionary import SourceDictionary, TextDictionary
from fairseq_plugins.data.folder import DICTIONARY, Folder
from fairseq_plugins.generator import BeamGenerator, search_options
from fairseq_plugins.models.wrapper import ConversationModel
from fairseq_plugins.options import chosen
from fairseq_plugins.tasks.task_options import TaskOptions

logger = logging.getLogger(__name__)


class GeneratingTask(FairseqTask):
    task: ClassVar[Task]
    search: ClassVar[SearchOptions]

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        help_ = "stop as soon as --beam hypotheses have ended, as fairseq's own tasks do"
        parser.add_argument("--early-stop", dest="no_early_stop", action="store_false", help=help_)
        parser.set_defaults(
            **asdict(replace(cls.search, repeat_points=False)), scoring="dialkpg", num_workers=0
        )

    @one_line_errors()
    def __init__(self, cfg: TaskOptions, **_unused: Any) -> None:
        super().__init__(cfg)
        self.precision = chosen(cfg, "precision", PRECISIONS)
        if cfg.bf16:
            raise InputError("fairseq's --bf16 is for TPUs; use --precision bf16")
        self.folder = Folder(cfg.data, self.task.name)
        self.tokenizer = self.folder.tokenizer
        self.repeat_points = self.search.repeat_points or cfg.repeat_points
        self.separator = self.tokenizer.vocabulary.marker("point")
        dictionary = str(self.folder.path / DICTIONARY)
        self._source_dictionary = SourceDictionary.open(dictionary, self.tokenizer)
        self._target_dictionary = TextDictionary.open(dictionary, self.tokenizer)
        self.is_training = True  # until a checkpoint brings its own state
        self.loaded: list[Metadata] = []  # of the checkpoints to generate or validate with
        self.backend = TORCH  # of the search
        self._lines_read = 0  # by fairseq-interactive
        self._filled_lines: list[int] = []  # of its latest buffer, those that are not blank

    @property
    def source_dictionary(self) -> TextDictionary:
        return self._source_dictionary

    @property
    def target_dictionary(self) -> TextDictionary:
        return self._target_dictionary

    @one_line_errors()
    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        saved = Metadata.from_task_state(state_dict, "the checkpoint")
        resuming.check_compatible(saved, self.task.name, self.tokenizer, "the checkpoint")
        self.loaded.append(saved)
        self.is_training = False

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

    def for_search(self, model: Any) -> Any:
        """The model on the back end that suits this processor and `--precision`."""
        if not isinstance(model, ConversationModel):
            return model
        network = model.network
        if not searches_in_int8(
            self.precision, network.embedding.weight.device, network.config.shape
        ):
            return model
        model = type(model)(quantized(network), self.target_dictionary).eval()
        self.backend = model.network.backend
        return model

    @one_line_errors()
    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        options = search_options(args, self.repeat_points)
        if not args.score_reference:  # which is no search, and stays out of int8
            models = list(map(self.for_search, models))
        if options and len(models) == 1:
            return BeamGenerator(models[0], options)
        logger.info("using fairseq's generator for these options")
        separator = None if self.repeat_points else self.separator
        stock = partial(StockGenerator, no_early_stop=args.no_early_stop, separator=separator)
        return super().build_generator(models, args, seq_gen_cls=stock, **kwargs)

    def prepare(self, sample: dict[str, Any], generating: bool) -> dict[str, Any]:
        """The sample with any inputs that the network needs besides tokens."""
        return sample

    def _precision(self, sample: dict[str, Any]) -> torch.autocast:
        """`auto` leaves fairseq's own `--amp` in charge."""
        device = sample["net_input"]["src_tokens"].device
        if self.precision == "auto" and self.cfg.amp:
            return torch.autocast(device.type)
        return autocast(self.precision, device)

    @one_line_errors()
    def inference_step(
        self, generator: Any, models: Any, sample: dict[str, Any], **kwargs: Any
    ) -> Any:
        search = getattr(generator, "search", None)
        if getattr(search, "supports_constraints", False) and kwargs.get("constraints") is None:
            raise InputError(
                "--constraints works only in fairseq-interactive, "
                "where they follow each input line after tabs"
            )
        with self._precision(sample):
            sample = self.prepare(sample, generating=True)
            found = super().inference_step(generator, models, sample, **kwargs)
        if not (self.repeat_points or isinstance(generator, SequenceScorer)):
            for hypothesis in chain(*found):
                keep = without_last_repeat(hypothesis["tokens"], self.separator)
                hypothesis.update({k: hypothesis[k][keep] for k in ("tokens", "positional_scores")})
        return found
