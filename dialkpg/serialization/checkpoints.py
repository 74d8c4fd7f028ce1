"""What a checkpoint holds beside its weights, so that it runs without its data folder."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.networks.config import BartConfig, Dropout, Shape
from dialkpg.networks.weights import read_torch_file
from dialkpg.serialization.tasks import TASKS
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.topic_model.model import TopicModel

FORMAT_VERSION = 1
_KEY = "dialkpg"  # in fairseq's "task_state"
BASELINE_KEY = "dialkpg_baseline"


def check_version(version: int, place: object) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place}: format version {version} is newer than {FORMAT_VERSION}; upgrade dialkpg"
        )


def _config_class(state: Mapping[str, Any], place: object) -> type[BartConfig]:
    task = TASKS[state["task"]]
    if "variant" not in state:
        return task.config
    if state["variant"] not in task.variants:
        raise InputError(
            f"{place}: needs the class {state['variant']}; give fairseq the --user-dir that "
            "defines it, or import that module before dialkpg.load"
        )
    return task.variants[state["variant"]]


@dataclass(frozen=True)
class Metadata:
    task: str
    config: BartConfig
    tokenizer: Tokenizer
    topic_model: TopicModel | None
    data: str  # the fingerprint of the training split
    pretrained: str  # the weights that training began from

    @property
    def topic_model_fingerprint(self) -> str | None:
        return self.topic_model.fingerprint if self.topic_model else None

    def state(self) -> dict[str, Any]:
        network = {k: v for k, v in asdict(self.config).items() if k != "vocabulary"}
        kind = type(self.config)
        variant = {} if kind is TASKS[self.task].config else {"variant": kind.__name__}
        return {
            "format": FORMAT_VERSION,
            "task": self.task,
            **variant,
            "network": network,
            "tokenizer": self.tokenizer.definition,
            "topic_model": self.topic_model and self.topic_model.state(),
            "data": self.data,
            "pretrained": self.pretrained,
        }

    def to_task_state(self) -> dict[str, Any]:
        return {_KEY: self.state()}

    @classmethod
    def from_task_state(cls, task_state: Mapping[str, Any], place: object) -> Metadata:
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
    def from_state(
        cls, state: Mapping[str, Any], place: object, tokenizer: Tokenizer | None = None
    ) -> Metadata:
        """`tokenizer` is for a state that holds none: an export keeps it in a file of its own."""
        check_version(state["format"], place)
        tokenizer, network = tokenizer or Tokenizer(state["tokenizer"]), state["network"]
        parts = {"shape": Shape(**network["shape"]), "dropout": Dropout(**network["dropout"])}
        config = _config_class(state, place)(tokenizer.vocabulary, **network | parts)
        topic_model = state["topic_model"] and TopicModel.from_state(state["topic_model"])
        return cls(
            state["task"], config, tokenizer, topic_model, state["data"], state["pretrained"]
        )


def read_checkpoint(path: str | Path) -> tuple[Metadata, dict[str, Tensor]]:
    """A `fairseq-train` checkpoint's metadata, and its network's weights."""
    state = read_torch_file(path)
    metadata = Metadata.from_task_state(state.get("task_state") or {}, path)
    return metadata, {k.removeprefix("network."): v for k, v in state["model"].items()}
