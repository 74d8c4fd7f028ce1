"""The archs `bertsum` and `transformers`, for `--task baseline`."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor

from dialkpg.baselines.bertsum import BertSum
from dialkpg.baselines.trainable import Trainable
from dialkpg.errors import InputError
from dialkpg.files.hub import BERT_BASE, T5_BASE
from dialkpg.tokenization.sequences import topic_from_tokens
from dialkpg.tokenization.tokenizer import Tokenizer
from fairseq_plugins.models.wrapper import FullPrecisionWeights
from fairseq_plugins.options import option
lazy from dialkpg.baselines.seq2seq import Seq2Seq


class BaselineModel(FullPrecisionWeights, BaseFairseqModel):
    """It reads the binarized folder's tokens back as text."""

    def __init__(self, system: Trainable, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.system = system
        self.tokenizer = tokenizer

    def forward(
        self, src_tokens: Tensor, target: Tensor, smoothing: float, **_unused: Any
    ) -> dict[str, Tensor]:
        pairs = zip(src_tokens.tolist(), target.tolist(), strict=True)
        return self.system.losses([topic_from_tokens(self.tokenizer, *p) for p in pairs], smoothing)


@dataclass
class BertSumOptions(FairseqDataclass):
    pretrained: str = option(BERT_BASE, "a BERT by hub name or folder")
    dropout: float = option(0.1, "dropout on each layer's output")


@register_model("bertsum", dataclass=BertSumOptions)
class BertSumModel(BaselineModel):
    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> BaselineModel:
        return cls(BertSum(cfg.pretrained, cfg.dropout), task.tokenizer)


@dataclass
class TransformersOptions(FairseqDataclass):
    pretrained: str = option(T5_BASE, "an encoder-decoder by hub name or folder")
    fusion_in_decoder: bool = option(False, "encode each session on its own (FiD)")
    max_source_tokens: int = option(4096, "where input is cut, if the model's positions allow more")


@register_model("transformers", dataclass=TransformersOptions)
class TransformersModel(BaselineModel):
    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> BaselineModel:
        if not find_spec("transformers"):
            raise InputError('--arch transformers needs that library: pip install ".[baselines]"')
        system = Seq2Seq(cfg.pretrained, cfg.fusion_in_decoder, cfg.max_source_tokens)
        return cls(system, task.tokenizer)
