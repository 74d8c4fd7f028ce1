"""The task `tidsum`: a summary of each dialogue."""

from collections.abc import Mapping
from typing import Any

from fairseq.tasks import register_task

from dialkpg.cli.messages import one_line_errors
from dialkpg.errors import InputError
from dialkpg.networks.backends import TORCH
from dialkpg.networks.bart import Bart
from dialkpg.networks.tidsum import Tidsum, TidsumConfig
from dialkpg.readers import Row, parse_sessions
from dialkpg.readers.json_rows import json_record
from dialkpg.serialization.tasks import SUMMARY
from dialkpg.tokenization.sequences import dialogue_source
from dialkpg.topic_model.fitting import start_single_stage
from fairseq_plugins.tasks.conversation import ConversationTask
from fairseq_plugins.tasks.task_options import TaskOptions


@register_task(SUMMARY.name, dataclass=TaskOptions)
class SummaryTask(ConversationTask):
    task = SUMMARY
    search = SUMMARY.search

    @one_line_errors()
    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().load_state_dict(state_dict)
        if len({saved.topic_model_fingerprint for saved in self.loaded}) > 1:
            raise InputError("the checkpoints of an ensemble must share one topic model")

    def start_new_parts(self, network: Bart, fresh: set[str]) -> None:
        if isinstance(network, Tidsum) and "topclus.topics" in fresh:
            start_single_stage(
                network, self.source_dictionary.symbols, self.source_dictionary.count
            )

    def line_source(self, line: str, place: str) -> list[int]:
        """A JSON record, or raw text with a typed `\\n` between its turns."""
        row = Row({"dialogue": line.replace("\\n", "\n")}, place)
        sessions = parse_sessions([json_record(line, place) if line.startswith("{") else row])
        if len(sessions) > 1:
            raise row.error(f"holds {len(sessions)} sessions; give one dialogue a line")
        return dialogue_source(sessions[0], self.tokenizer)

    def prepare(self, sample: dict[str, Any], generating: bool) -> dict[str, Any]:
        """Topics come from the side-files if the model's own topic model wrote them."""
        models = [self.run] if self.run else self.loaded
        if (topic_model := models[0].topic_model) is None:
            return sample
        if "topic_latent" in sample["net_input"]:
            return sample
        if generating and not any(
            isinstance(d.config, TidsumConfig) and d.config.prompt for d in models
        ):
            return sample
        folders = self.folder.topic_model
        if "topic_latent" in sample and folders and folders.fingerprint == topic_model.fingerprint:
            latent, distribution = sample["topic_latent"], sample["topic_distribution"]
        else:
            source, backend = (
                sample["net_input"]["src_tokens"],
                self.backend if generating else TORCH,
            )
            labels = topic_model.label_sources(source, self.tokenizer, backend)
            latent, distribution = labels.latent, labels.distribution
        inputs = sample["net_input"] | {"topic_latent": latent}
        return sample | {"net_input": inputs, "topic_distribution": distribution}
