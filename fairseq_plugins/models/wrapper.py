"""A library network behind fairseq's encoder-decoder contract."""

import logging
import math
from dataclasses import astuple, dataclass
from typing import Any, ClassVar, Self

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.networks.bart import Bart, Memory
from dialkpg.networks.config import SHAPES, BartConfig, Dropout
from fairseq_plugins.options import chosen, option

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EncoderOut:
    """The memory, and each hypothesis's example. Reordering it never copies the memory."""

    memory: Memory
    examples: Tensor


class Encoder(FairseqEncoder):
    network: Bart

    def forward(self, src_tokens: Tensor, src_lengths: Any = None, **side: Any) -> EncoderOut:
        examples = torch.arange(len(src_tokens), device=src_tokens.device)
        return EncoderOut(self.network.encode(src_tokens, **side), examples)

    def reorder_encoder_out(self, encoder_out: EncoderOut, new_order: Tensor) -> EncoderOut:
        return EncoderOut(encoder_out.memory, encoder_out.examples[new_order])


class Decoder(FairseqIncrementalDecoder):
    """For fairseq's own generators, which see each hypothesis as an example with a beam of 1."""

    network: Bart

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncoderOut,
        incremental_state: dict[str, Any] | None = None,
        **_side: Any,
    ) -> tuple[Tensor, None]:
        if incremental_state is None:
            states, packing = self.network.decode(prev_output_tokens, encoder_out.memory)
            return self.network.logits(packing.pad(states)).float(), None
        if "cache" in incremental_state:
            logits = self.network.step(incremental_state["cache"], prev_output_tokens[:, -1:])
        else:
            incremental_state["cache"], logits = self.network.start(encoder_out.memory)
            incremental_state["cache"].select(encoder_out.examples)
            logits = logits[encoder_out.examples]
        return logits.float(), None

    def reorder_incremental_state(
        self, incremental_state: dict[str, Any], new_order: Tensor
    ) -> None:
        incremental_state["cache"].select(new_order)

    def max_positions(self) -> int:
        return self.network.config.shape.positions - 1


def pretrained_option(default: str) -> Any:
    return option(
        default, "to start from: BART by hub name, folder or model.pt; an exported model; or none"
    )


@dataclass
class BackboneOptions(FairseqDataclass):
    pretrained: str = pretrained_option("none")
    dropout: float = option(0.1, "dropout on each layer's output")
    attention_dropout: float = option(0.0, "dropout on attention weights")
    activation_dropout: float = option(0.0, "dropout inside the feed-forward layers")
    lora_rank: int = option(0, "train low-rank adapters of this rank, not the whole backbone")
    new_parameter_lr: float = option(
        0.0, "the peak rate of the method's own parameters, where that is above --lr"
    )


class FullPrecisionWeights:
    """Under `--fp16`, fairseq's commands call `half`. Here `--precision` casts products instead."""

    def half(self) -> Self:
        logger.warning("--fp16 is ignored: --precision chooses the precision of these models")
        return self


class ConversationModel(FullPrecisionWeights, FairseqEncoderDecoderModel):
    """The task builds it: `network_config` turns the flags into the library's config."""

    task_name: ClassVar[str]
    size: ClassVar[str]
    _ignores_next_load = False

    def __init__(self, network: Bart, dictionary: Any) -> None:
        super().__init__(Encoder(dictionary), Decoder(dictionary))
        self.network = network
        for half in (self.encoder, self.decoder):
            # Not as a child module, or the weights would be saved three times.
            object.__setattr__(half, "network", network)

    @classmethod
    def setting(cls, cfg: Any, task: Any, name: str) -> Any:
        """The value of an `inherited_option`, which is named as its field of the config."""
        about = getattr(cls, "__dataclass").__dataclass_fields__[name].metadata
        if getattr(cfg, name) is None:
            return getattr(task.stored.config, name) if task.stored else about["default"]
        return chosen(cfg, name, about["choices"]) if about["choices"] else getattr(cfg, name)

    @classmethod
    def backbone(cls, cfg: Any, task: Any) -> dict[str, Any]:
        """The fields of a `BartConfig`."""
        dropout = Dropout(cfg.dropout, cfg.attention_dropout, cfg.activation_dropout)
        if not all(0 <= rate < 1 for rate in astuple(dropout)):
            raise InputError("a dropout rate must be at least 0 and under 1")
        if cfg.lora_rank < 0:
            raise InputError(f"--lora-rank must be at least 0, not {cfg.lora_rank}")
        if not 0 <= (rate := cfg.new_parameter_lr) < math.inf:
            raise InputError(f"--new-parameter-lr must be a rate of at least 0, not {rate}")
        return {
            "vocabulary": task.tokenizer.vocabulary,
            "shape": SHAPES[cls.size],
            "dropout": dropout,
            "lora_rank": cfg.lora_rank,
            "new_parameter_lr": rate,
        }

    @classmethod
    def network_config(cls, cfg: Any, task: Any) -> BartConfig:
        raise NotImplementedError

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> Self:
        network = task.build_network(cls.network_config(cfg, task), cfg.pretrained)
        model = cls(network, task.target_dictionary)
        model._ignores_next_load = task.is_warm_started
        return model

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """After a warm start, fairseq loads the same checkpoint again, and insists on all names."""
        ignores, self._ignores_next_load = self._ignores_next_load, False
        return None if ignores else super().load_state_dict(*args, **kwargs)

    def forward(
        self, src_tokens: Tensor, src_lengths: Any, prev_output_tokens: Tensor, **rest: Any
    ) -> Any:
        """Padded logits, as fairseq expects; given a `target`, the network's loss terms."""
        if "target" in rest:
            return self.network(src_tokens, prev_output_tokens, **rest)
        return super().forward(src_tokens, src_lengths, prev_output_tokens, **rest)
