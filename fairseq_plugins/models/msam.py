"""The archs `msam_tiny`, `msam_base` and `msam_large`."""

from dataclasses import dataclass
from typing import Any

from fairseq.models import register_model

from dialkpg.files.hub import BART_BASE, BART_LARGE
from dialkpg.networks.msam import (
    SALIENCE_FEEDS,
    SALIENCE_MODES,
    SESSION_ENCODINGS,
    UNIT_STATES,
    MsamConfig,
)
from dialkpg.serialization.tasks import POINTS
from fairseq_plugins.models.wrapper import BackboneOptions, ConversationModel, pretrained_option
from fairseq_plugins.options import chosen, inherited_option, option


@dataclass
class MsamOptions(BackboneOptions):
    session_encoding: str = option("ordered", "how sessions are encoded", SESSION_ENCODINGS)
    salience: str = option("moe", "the levels of salience and their mix", SALIENCE_MODES)
    salience_feed: str = option("predicted", "what the decoder sees in training", SALIENCE_FEEDS)
    unit_states: str | None = inherited_option(
        "pooled", "what the utterance and session heads read", UNIT_STATES
    )
    gate_width: int = option(
        0, "of the gate's hidden layer; 0 is a stored model's, or the full width"
    )


class MsamModel(ConversationModel):
    task_name = POINTS.name

    @classmethod
    def network_config(cls, cfg: Any, task: Any) -> MsamConfig:
        stored = getattr(task.stored and task.stored.config, "gate_width", 0)
        return MsamConfig(
            **cls.backbone(cfg, task),
            session_encoding=chosen(cfg, "session_encoding", SESSION_ENCODINGS),
            salience=chosen(cfg, "salience", SALIENCE_MODES),
            salience_feed=chosen(cfg, "salience_feed", SALIENCE_FEEDS),
            gate_width=max(cfg.gate_width, 0) or stored,
            unit_states=cls.setting(cfg, task, "unit_states"),
        )


@dataclass
class MsamBaseOptions(MsamOptions):
    pretrained: str = pretrained_option(BART_BASE)


@dataclass
class MsamLargeOptions(MsamOptions):
    pretrained: str = pretrained_option(BART_LARGE)


@register_model("msam_tiny", dataclass=MsamOptions)
class MsamTiny(MsamModel):
    size = "tiny"


@register_model("msam_base", dataclass=MsamBaseOptions)
class MsamBase(MsamModel):
    size = "base"


@register_model("msam_large", dataclass=MsamLargeOptions)
class MsamLarge(MsamModel):
    size = "large"
