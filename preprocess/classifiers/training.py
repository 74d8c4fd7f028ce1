"""The training loop."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor

from dialkpg.batching import batches
from dialkpg.networks.classifier import Classifier, Encoded
from dialkpg.networks.precision import autocast
from dialkpg.serialization.classifiers import runs_in_int8, write_classifier
lazy from preprocess.classifiers.int8 import int8_products

logger = logging.getLogger(__name__)

_WARMUP = 0.06  # of all updates
_PASS_TOKENS = 800
_LOG_EVERY = 50


class Example(NamedTuple):
    encoded: Encoded
    allowed: Tensor  # boolean [rows, labels]: the labels that would be right


type Group = Sequence[Example]  # contrasting examples, which go into one update


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    batch_tokens: int


def partial_label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Each row's cross-entropy, where any of its allowed labels is right."""
    return logits.logsumexp(-1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(-1)


def _updates(groups: Sequence[Group], tokens: int) -> list[list[Example]]:
    sizes = [sum(len(example.encoded.tokens) for example in group) for group in groups]
    cut = batches(range(len(groups)), sizes, tokens)
    return [[example for index in batch for example in groups[index]] for batch in cut]


def _backward(network: Classifier, update: list[Example], rows: float) -> float:
    """In short passes of about equal lengths: attention pads, and states should stay in cache."""
    ordered = sorted(update, key=lambda example: len(example.encoded.tokens))
    sizes = [len(example.encoded.tokens) for example in ordered]
    device, total = network.head.weight.device, 0.0
    for batch in batches(range(len(sizes)), sizes, _PASS_TOKENS):
        examples = [ordered[i] for i in batch]
        with autocast("auto", device):
            logits = torch.cat(network([example.encoded for example in examples]))
        allowed = torch.cat([example.allowed for example in examples]).to(device)
        loss = partial_label_loss(logits, allowed).sum() / rows
        loss.backward()
        total += loss.item()
    return total


def _optimize(network: Classifier, updates: list[list[Example]], rate: float) -> Iterator[None]:
    """Pauses whenever it has logged, and at the end."""
    mean_rows = sum(len(e.allowed) for update in updates for e in update) / len(updates)
    tokens = sum(len(e.encoded.tokens) for update in updates for e in update)
    logger.info("%d updates, %d examples, %d tokens", len(updates), sum(map(len, updates)), tokens)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, betas=(0.9, 0.98), fused=True)
    network.train()
    started, losses = time.monotonic(), []
    for step, update in enumerate(updates, 1):
        share = step / (len(updates) + 1)
        scale = min(share / _WARMUP, (1 - share) / (1 - _WARMUP))
        optimizer.param_groups[0]["lr"] = rate * scale
        losses.append(_backward(network, update, mean_rows))
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % _LOG_EVERY == 0 or step == len(updates):
            mean, seconds = fmean(losses[-_LOG_EVERY:]), time.monotonic() - started
            logger.info("update %d: loss %.4f, %.0f s", step, mean, seconds)
            yield
    network.eval()


def train(network: Classifier, groups: Iterable[Group], schedule: Schedule, out: Path) -> None:
    """One pass over `groups`, with AdamW at a rate that rises and then falls linearly.

    The model is written to `out` as it goes.
    """
    updates = _updates(list(groups), schedule.batch_tokens)
    in_int8 = runs_in_int8("auto", network.head.weight.device, network.bert.shape)
    with int8_products(network) if in_int8 else nullcontext():
        for _ in _optimize(network, updates, schedule.learning_rate):
            write_classifier(network, out)
