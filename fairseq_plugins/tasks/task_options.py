"""The flags of both tasks, and those of fairseq's own that they need to see."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import FairseqDataclass
from omegaconf import II, MISSING

from dialkpg.networks.precision import PRECISIONS
from fairseq_plugins.options import option


@dataclass
class TaskOptions(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "a folder from dialkpg-preprocess"})
    precision: str = option(
        "auto", "of products; auto is bf16, or int8 in search, if fast", PRECISIONS
    )
    repeat_points: bool = option(False, "let a list go on after it has repeated a point")
    eval_rouge: bool = option(False, "generate in validation, and log ROUGE")
    eval_rouge_beam: int = option(4, "the beam of that search")

    seed: int = II("common.seed")
    bf16: bool = II("common.bf16")
    fp16: bool = II("common.fp16")
    amp: bool = II("common.amp")
    lr: Any = II("optimization.lr")
    num_shards: int = II("dataset.num_shards")
    shard_id: int = II("dataset.shard_id")
    train_subset: str = II("dataset.train_subset")
    disable_validation: bool = II("dataset.disable_validation")
    distributed_world_size: int = II("distributed_training.distributed_world_size")
    ddp_backend: Any = II("distributed_training.ddp_backend")
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    checkpoint_suffix: str = II("checkpoint.checkpoint_suffix")
    continue_once: str | None = II("checkpoint.continue_once")
    finetune_from_model: str | None = II("checkpoint.finetune_from_model")
    reset_optimizer: bool = II("checkpoint.reset_optimizer")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")
