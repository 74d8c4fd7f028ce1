"""What makes several workers of `fairseq-train` take the steps that one would."""

from typing import Any

import torch

from dialkpg.errors import InputError

# The table's loss fills its gradient itself, which the hooks of torch's own backend never see.
_BACKENDS = ("legacy_ddp", "no_c10d")


def defaults() -> dict[str, Any]:
    """For fairseq's parser. A checkpoint that is sent between workers cannot be loaded safely."""
    return {
        "ddp_backend": _BACKENDS[0],
        "distributed_backend": "nccl" if torch.cuda.is_available() else "gloo",
        "load_checkpoint_on_all_dp_ranks": True,
    }


def check_backend(cfg: Any) -> None:
    if cfg.distributed_world_size > 1 and str(cfg.ddp_backend) not in _BACKENDS:
        raise InputError(f"several workers need --ddp-backend {_BACKENDS[0]}, the default")


def seed_dropout(seed: int, update: int, sample: dict[str, Any]) -> None:
    """By the batch, whichever worker has it. fairseq gives all of an update's workers one seed."""
    torch.manual_seed(hash((seed, update, int(sample["id"][0]))) % 2**32)
