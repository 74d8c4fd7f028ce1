"""The task `dialkpg`: knowledge points from the sessions of a topic."""

from fairseq.tasks import register_task

from dialkpg.readers import parse_topics
from dialkpg.readers.json_rows import json_record
from dialkpg.search import POINTS_SEARCH
from dialkpg.sequences import topic_source
from fairseq_plugins.tasks.conversation import ConversationTask
from fairseq_plugins.tasks.task_options import TaskOptions


@register_task("dialkpg", dataclass=TaskOptions)
class PointsTask(ConversationTask):
    name = "dialkpg"
    method = "msam"
    search = POINTS_SEARCH

    def line_source(self, line: str, place: str) -> list[int]:
        [topic] = parse_topics([json_record(line, place)])
        return topic_source(topic, self.tokenizer).tokens
