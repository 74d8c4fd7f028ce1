"""From conversations to knowledge points or summaries, with a trained network or without one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from dialkpg.batching import batches
from dialkpg.errors import InputError
from dialkpg.knowledge.checking import Proposal, checked_points
from dialkpg.knowledge.claims import Claim
from dialkpg.knowledge.duplicates import Matcher
from dialkpg.knowledge.parts import session_parts, topic_parts
from dialkpg.knowledge.sentences import sentences_of
from dialkpg.knowledge.textrank import ranks
from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.pipeline.inference import Generator
from dialkpg.readers import Row, parse_sessions, parse_topics, read_rows
from dialkpg.records import Points, Session, Summary, Topic
from dialkpg.search import POINTS_SEARCH, SUMMARY_SEARCH, SearchOptions
from dialkpg.serialization.tasks import POINTS, SUMMARY, Task
from dialkpg.text.language import warn_if_not_english
from dialkpg.text.sentences import split_sentences
lazy from dialkpg.grouping.assignment import gather_topics

# A record, its JSON form, a chat API's list of messages, "Name: text" lines, or a file
Conversation = Topic | Session | Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | Path

_PARTS_AT_A_TIME = 512  # enough to batch by length, few enough for results to keep coming
_KEY_SENTENCES = 3  # of each part, in an extractive summary


def _fields(item: Conversation) -> object:
    if isinstance(item, Topic | Session):
        return item.to_json()
    if isinstance(item, str):
        return {"dialogue": item}
    return {"messages": item} if isinstance(item, list) else item


def _rows(
    conversations: Conversation | Iterable[Conversation], encoding: str | None = None
) -> list[Row]:
    is_one = isinstance(conversations, Topic | Session | Mapping | str | Path)
    items: list[Any] = [conversations] if is_one else list(conversations)  # type: ignore[arg-type]
    if items and isinstance(items[0], Mapping) and {"role", "content"} <= set(items[0]):
        items = [items]
    rows: list[Row] = []
    for n, item in enumerate(items, 1):
        is_file = isinstance(item, Path)
        rows += read_rows(item, None, encoding) if is_file else [Row(_fields(item), f"record {n}")]
    return rows


def _key_sentences(session: Session) -> str:
    """The sentences that TextRank puts first, in their own order and with their speakers."""
    said = list(sentences_of(Topic("", None, (session,))))
    merit = ranks([s.said for s in said]) * [min(len(s.claim.content), 4) for s in said]
    best = sorted((-merit).argsort(kind="stable")[:_KEY_SENTENCES].tolist())
    lines = (f"{said[i].turn.speaker}: {said[i].text}" for i in best if merit[i])
    return " ".join(line.removeprefix(": ") for line in lines)


class Model:
    """Made by `dialkpg.load`. MSAM has `points`, TIDSum `summarize`, and `extractive` both."""

    def __init__(
        self, generator: Callable[[Task], Generator | None], encoder: SentenceEncoder
    ) -> None:
        self.generator = generator  # the one for a task; None is `extractive`
        self.encoder = encoder
        self._matcher = Matcher(encoder)

    def points(
        self,
        conversations: Conversation | Iterable[Conversation],
        search: SearchOptions = POINTS_SEARCH,
        *,
        responders: Iterable[str] = (),
        threshold: float | None = None,
        raw: bool = False,
        encoding: str | None = None,
    ) -> list[Points]:
        """Each topic's knowledge points with their evidence, in input order.

        Sessions are gathered by `topic`, and grouped at `threshold` where they have none. `raw`
        gives the network's own lists: not grouped, cut in parts, checked or completed.
        """
        rows, names = _rows(conversations, encoding), list(responders)
        if raw:
            return list(self.raw_points(parse_topics(rows, names), search))
        return list(self.stream_points(gather_topics(rows, names, self.encoder, threshold), search))

    def summarize(
        self,
        conversations: Conversation | Iterable[Conversation],
        search: SearchOptions = SUMMARY_SEARCH,
        *,
        encoding: str | None = None,
    ) -> list[Summary]:
        """Each conversation's summary, in input order."""
        return list(self.stream_summaries(parse_sessions(_rows(conversations, encoding)), search))

    def raw_points(
        self, topics: Sequence[Topic], search: SearchOptions = POINTS_SEARCH
    ) -> Iterator[Points]:
        if not (generator := self.generator(POINTS)):
            raise InputError("raw points are a trained model's, and 'extractive' is none")
        for start in range(0, len(topics), _PARTS_AT_A_TIME):
            run = topics[start : start + _PARTS_AT_A_TIME]
            for topic, points in zip(run, generator.points(run, search), strict=True):
                yield Points(topic.id, topic.topic, tuple(dict.fromkeys(points)))

    def stream_points(
        self, topics: Sequence[Topic], search: SearchOptions = POINTS_SEARCH
    ) -> Iterator[Points]:
        """As `points`, for topics that are gathered already, and each as soon as it is ready."""
        warn_if_not_english(turn for topic in topics for turn in topic.turns)
        generator = self.generator(POINTS)
        parts = [list(topic_parts(topic)) if generator else [] for topic in topics]
        for run in batches(range(len(topics)), list(map(len, parts)), _PARTS_AT_A_TIME):
            inputs = [part for i in run for part, _ in parts[i]]
            lists = iter(generator.points(inputs, search) if generator else ())
            for i in run:
                proposals = [Proposal(p, sessions) for _, sessions in parts[i] for p in next(lists)]
                yield checked_points(topics[i], proposals if generator else None, self._matcher)

    def stream_summaries(
        self, sessions: Sequence[Session], search: SearchOptions = SUMMARY_SEARCH
    ) -> Iterator[Summary]:
        """As `summarize`, and each as soon as it is ready. A long one is summarized in parts."""
        warn_if_not_english(turn for session in sessions for turn in session.turns)
        generator = self.generator(SUMMARY)
        parts = list(map(session_parts, sessions))
        for run in batches(range(len(sessions)), list(map(len, parts)), _PARTS_AT_A_TIME):
            inputs = [part for i in run for part in parts[i]]
            texts = iter(
                generator.summaries(inputs, search) if generator else map(_key_sentences, inputs)
            )
            for i in run:
                yield Summary(sessions[i].id, self._joined(list(islice(texts, len(parts[i])))))

    def _joined(self, summaries: Sequence[str]) -> str:
        if len(summaries) == 1:
            return summaries[0]
        claims = [Claim.of(sentence) for text in summaries for sentence in split_sentences(text)]
        return " ".join(claims[group[0]].text for group in self._matcher.groups(claims))
