"""The task `dialkpg`: knowledge points from the sessions of a topic."""

from fairseq.tasks import register_task

from dialkpg.readers import parse_topics
from dialkpg.readers.json_rows import json_record
from dialkpg.serialization.tasks import POINTS
from dialkpg.tokenization.sequences import topic_source
from fairseq_plugins.tasks.conversation import ConversationTask
from fairseq_plugins.tasks.task_options import TaskOptions


@register_task(POINTS.name, dataclass=TaskOptions)
class PointsTask(ConversationTask):
    task = POINTS
    search = POINTS.search

    def line_source(self, line: str, place: str) -> list[int]:
        [topic] = parse_topics([json_record(line, place)])
        return topic_source(topic, self.tokenizer).tokens
