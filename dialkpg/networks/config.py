"""The sizes and options of a backbone."""

from dataclasses import dataclass, replace

from dialkpg.tokenization.vocabulary import Vocabulary


@dataclass(frozen=True)
class Shape:
    """The size of a stack of layers."""

    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int = 1024
    norm_eps: float = 1e-5

    @property
    def head_width(self) -> int:
        return self.width // self.heads


@dataclass(frozen=True)
class Dropout:
    """Dropout rates, in training only."""

    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0


SHAPES = {
    "tiny": Shape(width=64, layers=2, heads=4, inner_width=128),
    "base": Shape(width=768, layers=6, heads=12, inner_width=3072),
    "large": Shape(width=1024, layers=12, heads=16, inner_width=4096),
}


@dataclass(frozen=True)
class BartConfig:
    """A default here is what a stored model that lacks the field means, so it never changes."""

    vocabulary: Vocabulary
    shape: Shape
    dropout: Dropout
    lora_rank: int = 0  # above 0, adapters of this rank train in place of the backbone's matrices
    new_parameter_lr: float = 0.0  # the least peak rate of what was not pretrained


def without_lora[Config: BartConfig](config: Config) -> Config:
    return replace(config, lora_rank=0)
