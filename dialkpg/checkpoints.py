"""What a checkpoint holds beside its weights, so that it runs without its data folder."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.networks.bart import Bart, BartConfig
from dialkpg.networks.layers import Dropout, Shape
from dialkpg.networks.msam import Msam, MsamConfig
from dialkpg.networks.tidsum import Tidsum, TidsumConfig
from dialkpg.networks.unfilled import Unfilled
from dialkpg.networks.weights import read_torch_file
from dialkpg.tokenizer import Tokenizer
from dialkpg.topics.model import TopicModel

FORMAT_VERSION = 1
_KEY = "dialkpg"  # in fairseq's "task_state"
BASELINE_KEY = "dialkpg_baseline"
_CONFIGS: dict[str, type[BartConfig]] = {"dialkpg": MsamConfig, "tidsum": TidsumConfig}


def check_version(version: int, place: object) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place}: format version {version} is newer than {FORMAT_VERSION}; upgrade dialkpg"
        )


def build_network(config: BartConfig) -> Bart:
    if isinstance(config, MsamConfig):
        return Msam(config)
    assert isinstance(config, TidsumConfig)
    return Tidsum(config)


def network_with(config: BartConfig, weights: Mapping[str, Tensor] | None) -> Bart:
    """A network on these very tensors where they are fp32, or on none. Nothing is initialized."""
    with Unfilled():
        network = build_network(config)
    if weights is not None:
        network.load_state_dict(weights, assign=True)
    return network.float()


@dataclass(frozen=True)
class Description:
    task: str
    config: BartConfig
    tokenizer: Tokenizer
    topic_model: TopicModel | None
    data: str  # the fingerprint of the training split
    pretrained: str  # the weights that training began from

    @property
    def topics(self) -> str | None:
        """The fingerprint of the topic model, if there is one."""
        return self.topic_model.fingerprint if self.topic_model else None

    def state(self) -> dict[str, Any]:
        network = {k: v for k, v in asdict(self.config).items() if k != "vocabulary"}
        return {
            "format": FORMAT_VERSION,
            "task": self.task,
            "network": network,
            "tokenizer": self.tokenizer.definition,
            "topic_model": self.topic_model and self.topic_model.state(),
            "data": self.data,
            "pretrained": self.pretrained,
        }

    def to_task_state(self) -> dict[str, Any]:
        return {_KEY: self.state()}

    @classmethod
    def from_task_state(cls, task_state: Mapping[str, Any], place: object) -> Description:
        if BASELINE_KEY in task_state:
            raise InputError(
                f"{place}: is a baseline, which runs only with fairseq's --task baseline"
            )
        if _KEY not in task_state:
            raise InputError(
                f"{place}: not trained with dialkpg; a plain BART goes in --pretrained"
            )
        return cls.from_state(task_state[_KEY], place)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], place: object) -> Description:
        check_version(state["format"], place)
        tokenizer, network = Tokenizer(state["tokenizer"]), state["network"]
        parts = {"shape": Shape(**network["shape"]), "dropout": Dropout(**network["dropout"])}
        config = _CONFIGS[state["task"]](tokenizer.vocabulary, **network | parts)
        topic_model = state["topic_model"] and TopicModel.from_state(state["topic_model"])
        return cls(
            state["task"], config, tokenizer, topic_model, state["data"], state["pretrained"]
        )


def read_checkpoint(path: str | Path) -> tuple[Description, dict[str, Tensor]]:
    """A `fairseq-train` checkpoint's description, and its network's weights."""
    state = read_torch_file(path)
    description = Description.from_task_state(state.get("task_state") or {}, path)
    return description, {k.removeprefix("network."): v for k, v in state["model"].items()}
