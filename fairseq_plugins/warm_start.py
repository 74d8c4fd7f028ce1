"""Starting a new run from one of our models, which may be another ablation."""

import logging
from collections.abc import Iterable
from pathlib import Path

from dialkpg.errors import InputError
from dialkpg.networks.bart import Bart
from dialkpg.serialization.checkpoints import Metadata, read_checkpoint
from dialkpg.serialization.exports import load_model
from fairseq_plugins.resuming import REUSE, check_compatible

logger = logging.getLogger(__name__)

_ADAPTERS = (".down", ".up", ".markers")


def _parts(names: Iterable[str]) -> str:
    """Weights by the part that holds them: `gate`, `levels.token`."""
    paths = (name.split(".") for name in names)
    parts = (".".join(path[: 1 + (path[0] == "levels")]) for path in paths)
    return ", ".join(dict.fromkeys(parts))


def _check(saved: Metadata, run: Metadata, path: Path) -> None:
    check_compatible(saved, run.task, run.tokenizer, path)
    if saved.config.shape != run.config.shape:
        raise InputError(f"{path}: is a model with another shape; give the --arch of its size")
    if len({saved.topic_model_fingerprint, run.topic_model_fingerprint} - {None}) > 1:
        raise InputError(f"{path}: learned the topics of another topic model; {REUSE}")


def warm_start(network: Bart, run: Metadata, path: Path) -> set[str]:
    """Load the weights that both models have, and return the names of those that start anew.

    A checkpoint's adapters go on training if they have the run's rank. Any others are merged.
    """
    saved, weights = (None, {}) if path.is_dir() else read_checkpoint(path)
    if saved is None or saved.config.lora_rank != run.config.lora_rank:
        saved, merged = load_model(path)
        weights = dict(merged.state_dict())
    _check(saved, run, path)
    own = network.state_dict()
    shared = {k: v for k, v in weights.items() if k in own and v.shape == own[k].shape}
    network.load_state_dict(shared, strict=False)

    logger.info("starting from %s: loaded %s", path, _parts(shared))
    fresh = ["adapters" if name.endswith(_ADAPTERS) else name for name in own if name not in shared]
    if fresh:
        logger.info("starting anew: %s", _parts(fresh))
    if unused := [name for name in weights if name not in own]:
        logger.info("left out: %s", _parts(unused))
    return set(fresh)
