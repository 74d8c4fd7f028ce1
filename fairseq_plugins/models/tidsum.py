"""The archs `tidsum_tiny`, `tidsum_base` and `tidsum_large`."""

import math
from dataclasses import dataclass, replace
from typing import Any

from fairseq.models import register_model

from dialkpg.errors import InputError
from dialkpg.files.hub import BART_BASE, BART_LARGE
from dialkpg.networks.tidsum import PROMPT_PLACES, PROMPT_PROJECTIONS, TidsumConfig
from dialkpg.serialization.tasks import SUMMARY
from fairseq_plugins.models.wrapper import BackboneOptions, ConversationModel, pretrained_option
from fairseq_plugins.options import inherited_option, option


@dataclass
class TidsumOptions(BackboneOptions):
    no_topic_prompt: bool = option(False, "leave out the topic-informed prompt")
    no_topic_extractor: bool = option(False, "leave out the topic extractor and its loss")
    single_stage_topics: int = option(0, "learn this many topics in training, with no topic model")
    prompt_place: str | None = inherited_option("first", "where the prompt stands", PROMPT_PLACES)
    prompt_projection: str | None = inherited_option(
        "none", "a learned map from the latent to the prompt", PROMPT_PROJECTIONS
    )
    topic_temperature: float | None = inherited_option(
        1.0, "under 1 sharpens the extractor's target"
    )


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
            prompt_place=cls.setting(cfg, task, "prompt_place"),
            prompt_projection=cls.setting(cfg, task, "prompt_projection"),
            topic_temperature=cls.setting(cfg, task, "topic_temperature"),
        )
        if not 0 < config.topic_temperature < math.inf:
            raise InputError(f"--topic-temperature must be above 0, not {config.topic_temperature}")
        if not config.needs_topic_model:
            return config
        if task.topic_model is None:
            raise InputError(
                f"{task.folder.path}: has no topic model; preprocess with a --topic-encoder, "
                "or train with --single-stage-topics K"
            )
        return replace(config, topics=task.topic_model.network.config.topics)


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
