"""From conversations to knowledge points or summaries, with a trained network or without one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain, islice, zip_longest
from pathlib import Path
from typing import Any

from dialkpg.batching import batches
from dialkpg.errors import InputError
from dialkpg.knowledge.checker import Checker
from dialkpg.knowledge.checking import checked_statements
from dialkpg.knowledge.listing import listed_points
from dialkpg.knowledge.masking import Masker
from dialkpg.knowledge.merging import Merger
from dialkpg.knowledge.parts import session_parts
from dialkpg.knowledge.quoting import quoted_statements
from dialkpg.knowledge.sentences import Statement
from dialkpg.knowledge.textrank import key_sentences
from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.pipeline.inference import Generator
from dialkpg.pipeline.privacy import Privacy
from dialkpg.pipeline.selection import selected_drafts, unselected_drafts
from dialkpg.readers import Row, parse_sessions, parse_topics, read_rows
from dialkpg.records import Points, Session, Summary, Topic
from dialkpg.search import POINTS_SEARCH, SUMMARY_SEARCH, SearchOptions
from dialkpg.serialization.tasks import POINTS, SUMMARY, Task
from dialkpg.text.language import warn_if_not_english
from dialkpg.text.point_lists import split_question
from dialkpg.text.sentences import split_sentences
lazy from dialkpg.grouping.assignment import gather_topics

# A record, its JSON form, a chat API's list of messages, "Name: text" lines, or a file
Conversation = Topic | Session | Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | Path

_AT_A_TIME = 512  # sessions or parts: enough to batch by length, and results keep coming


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


@dataclass(frozen=True)
class Model:
    """Made by `dialkpg.load`. MSAM has `points`, TIDSum `summarize`, and `extractive` both."""

    generator: Callable[[Task], Generator | None]  # loads the network for a task, if it has one
    encoder: SentenceEncoder
    checker: Checker
    masker: Masker
    is_extractive: bool = False  # then the network selects, and writes nothing

    def privacy(self, keep_private: bool) -> Privacy:
        return Privacy(None if keep_private else self.masker)

    def points(
        self,
        conversations: Conversation | Iterable[Conversation],
        search: SearchOptions = POINTS_SEARCH,
        *,
        responders: Iterable[str] = (),
        threshold: float | None = None,
        raw: bool = False,
        keep_private: bool = False,
        encoding: str | None = None,
    ) -> list[Points]:
        """Each topic's knowledge points with their evidence, in input order.

        Sessions are gathered by `topic`, and grouped at `threshold` where they have none. `raw`
        gives the network's own lists: not grouped, cut in parts, checked or masked.
        """
        rows, names = _rows(conversations, encoding), list(responders)
        search = search.over(POINTS_SEARCH)
        if raw:
            return list(self.raw_points(parse_topics(rows, names), search))
        privacy = self.privacy(keep_private)
        topics = self.topics(rows, names, threshold, privacy)
        return list(self.stream_points(topics, privacy, search))

    def summarize(
        self,
        conversations: Conversation | Iterable[Conversation],
        search: SearchOptions = SUMMARY_SEARCH,
        *,
        encoding: str | None = None,
    ) -> list[Summary]:
        """Each conversation's summary, in input order."""
        sessions = parse_sessions(_rows(conversations, encoding))
        return list(self.stream_summaries(sessions, search.over(SUMMARY_SEARCH)))

    def topics(
        self,
        rows: Sequence[Row],
        responders: Sequence[str],
        threshold: float | None,
        privacy: Privacy,
    ) -> list[Topic]:
        """The input's sessions by topic, under names that hold no private detail."""
        topics = gather_topics(rows, responders, self.encoder, threshold, privacy.for_grouping)
        return privacy.with_masked_names(topics)

    def _points_generator(self) -> Generator:
        generator = self.generator(POINTS)
        assert generator
        generator.require(POINTS)
        return generator

    def raw_points(
        self, topics: Sequence[Topic], search: SearchOptions = POINTS_SEARCH
    ) -> Iterator[Points]:
        if self.is_extractive:
            raise InputError("raw points are a trained model's own, and 'extractive' writes none")
        for run in batched(topics, _AT_A_TIME, strict=False):
            for topic, written in zip(
                run, self._points_generator().points(run, search), strict=True
            ):
                asked = dict(map(split_question, written))
                yield Points(topic.id, topic.topic, tuple(asked), questions=tuple(asked.values()))

    def _statements(
        self, topics: Sequence[Topic], privacy: Privacy, search: SearchOptions
    ) -> Iterator[list[Statement]]:
        """Select, write and check."""
        generator = self._points_generator()
        if generator.metadata.selects:
            drafts = selected_drafts(topics, generator, None if self.is_extractive else search)
        else:
            drafts = unselected_drafts(topics, generator, search)
        every = list(chain(*drafts))
        if self.is_extractive:
            found = iter([list(quoted_statements(draft.sentences)) for draft in every])
        else:
            details = privacy.details([draft.sentences[0].session for draft in every]) or ()
            every = [replace(draft, private=own) for draft, own in zip_longest(every, details)]
            found = iter(checked_statements(every, self.checker))
        return (list(chain(*islice(found, len(own)))) for own in drafts)

    def stream_points(
        self, topics: Sequence[Topic], privacy: Privacy, search: SearchOptions = POINTS_SEARCH
    ) -> Iterator[Points]:
        """As `points`, for topics that are gathered already, and each as soon as it is ready."""
        warn_if_not_english(turn for topic in topics for turn in topic.turns)
        merger = Merger(self.encoder, self.checker)
        for run in batches(range(len(topics)), [len(t.sessions) for t in topics], _AT_A_TIME):
            own = [topics[i] for i in run]
            for topic, statements in zip(own, self._statements(own, privacy, search), strict=True):
                yield listed_points(topic, statements, merger, privacy.details(topic.sessions))

    def stream_summaries(
        self, sessions: Sequence[Session], search: SearchOptions = SUMMARY_SEARCH
    ) -> Iterator[Summary]:
        """As `summarize`, and each as soon as it is ready. A long one is summarized in parts."""
        warn_if_not_english(turn for session in sessions for turn in session.turns)
        generator = self.generator(SUMMARY)
        parts = list(map(session_parts, sessions))
        for run in batches(range(len(sessions)), list(map(len, parts)), _AT_A_TIME):
            inputs = [part for i in run for part in parts[i]]
            texts = iter(
                generator.summaries(inputs, search) if generator else map(key_sentences, inputs)
            )
            for i in run:
                yield Summary(sessions[i].id, self._joined(list(islice(texts, len(parts[i])))))

    def _joined(self, summaries: Sequence[str]) -> str:
        if len(summaries) == 1:
            return summaries[0]
        sentences = [sentence for text in summaries for sentence in split_sentences(text)]
        groups = Merger(self.encoder, self.checker)(sentences).groups
        return " ".join(sentences[first] for first, *_ in groups)
