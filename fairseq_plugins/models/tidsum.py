"""The archs `tidsum_tiny`, `tidsum_base` and `tidsum_large`."""

from dataclasses import dataclass, replace
from typing import Any

from fairseq.models import register_model

from dialkpg.errors import InputError
from dialkpg.files.hub import BART_BASE, BART_LARGE
from dialkpg.networks.tidsum import TidsumConfig
from dialkpg.serialization.tasks import SUMMARY
from fairseq_plugins.models.wrapper import BackboneOptions, ConversationModel, pretrained_option
from fairseq_plugins.options import option


@dataclass
class TidsumOptions(BackboneOptions):
    no_topic_prompt: bool = option(False, "leave out the topic-informed prompt")
    no_topic_extractor: bool = option(False, "leave out the topic extractor and its loss")
    single_stage_topics: int = option(0, "learn this many topics in training, with no topic model")


class TidsumModel(ConversationModel):
    task_name = SUMMARY.name

    @classmethod
    def network_config(cls, cfg: Any, task: Any) -> TidsumConfig:
        config = TidsumConfig(
            **cls.backbone(cfg, task),
            topics=max(cfg.single_stage_topics, 0),
            prompt=not cfg.no_topic_prompt,
            extractor=not cfg.no_topic_extractor,
            single_stage=cfg.single_stage_topics > 0,
        )
        if not config.needs_topic_model:
            return config
        if task.topic_model is None:
            raise InputError(
                f"{task.folder.path}: has no topic model; preprocess with a --topic-encoder, "
                "or train with --single-stage-topics K"
            )
        return replace(config, topics=task.topic_model.topclus.config.topics)


@dataclass
class TidsumBaseOptions(TidsumOptions):
    pretrained: str = pretrained_option(BART_BASE)


@dataclass
class TidsumLargeOptions(TidsumOptions):
    pretrained: str = pretrained_option(BART_LARGE)


@register_model("tidsum_tiny", dataclass=TidsumOptions)
class TidsumTiny(TidsumModel):
    size = "tiny"


@register_model("tidsum_base", dataclass=TidsumBaseOptions)
class TidsumBase(TidsumModel):
    size = "base"


@register_model("tidsum_large", dataclass=TidsumLargeOptions)
class TidsumLarge(TidsumModel):
    size = "large"
