"""Checkpoint averaging: one model from the mean of several of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.serialization.checkpoints import Metadata

type Weights = Mapping[str, Tensor]


def check_alike(models: Sequence[Metadata], paths: Sequence[Path]) -> None:
    def traits(model: Metadata) -> dict[str, object]:
        return {
            "task": model.task,
            "tokenizer": model.tokenizer.symbols(),
            "topic model": model.topic_model_fingerprint,
            "base model": model.pretrained,
            **asdict(model.config),
        }

    first = traits(models[0])
    for own, path in zip(map(traits, models[1:]), paths[1:], strict=True):
        if differing := [name for name in first if own.get(name) != first[name]]:
            raise InputError(
                f"{path}: has another {differing[0]} than {paths[0]}, so they cannot be averaged"
            )


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return torch.stack(list(tensors)).mean(0) if tensors[0].is_floating_point() else tensors[0]


def averaged(metadata: Metadata, models: Sequence[Weights]) -> tuple[Metadata, dict[str, Tensor]]:
    """The mean of `models`, which `metadata` describes.

    The mean of adapters' factors would not give the mean of their products. So they are joined
    into one adapter, whose rank is the sum of theirs.
    """
    if len(models) == 1:
        return metadata, dict(models[0])
    weights = {}
    for name in models[0]:
        tensors = [model[name] for model in models]
        if metadata.config.lora_rank and name.endswith(".down"):
            weights[name] = torch.cat(tensors)
        elif metadata.config.lora_rank and name.endswith(".up"):
            weights[name] = torch.cat(tensors, 1) / len(models)
        else:
            weights[name] = _mean(tensors)
    config = replace(metadata.config, lora_rank=metadata.config.lora_rank * len(models))
    return replace(metadata, config=config), weights
