"""Selecting and writing: a model's salience for each sentence, and the points that it proposes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean

from dialkpg.knowledge.checking import Draft
from dialkpg.knowledge.parts import TurnSpan, excerpt, part_spans, sentences_in, topic_parts
from dialkpg.knowledge.quoting import SALIENT
from dialkpg.knowledge.sentences import Sentence, sentences_of
from dialkpg.pipeline.inference import Generator, TokenWeight
from dialkpg.records import Session, Topic
from dialkpg.search import SearchOptions
from dialkpg.text.links import ShortLinks

_BLOB = re.compile(r"\S{100,}")  # such as pasted base64, which would crowd out the words


def _as_read(text: str, links: ShortLinks) -> str:
    return _BLOB.sub("", links.shortened(text))


@dataclass(frozen=True)
class _Part:
    """Some turns of a session, and the same with short links, as the network reads them."""

    session: Session
    index: int
    spans: Sequence[TurnSpan]
    links: ShortLinks
    source: Session

    @classmethod
    def of(cls, session: Session, index: int, spans: Sequence[TurnSpan]) -> _Part:
        whole = excerpt(session, spans)
        links = ShortLinks(turn.text for turn in whole.turns)
        turns = tuple(replace(turn, text=_as_read(turn.text, links)) for turn in whole.turns)
        return cls(session, index, spans, links, replace(whole, turns=turns))

    def sentences(self, salience: Sequence[Sequence[TokenWeight]]) -> list[Sentence]:
        """A sentence's salience is the mean of its tokens'."""
        found = []
        for span, tokens in zip(self.spans, salience, strict=True):
            text, start = span.text(self.session), 0
            for sentence in sentences_in(self.session, span):
                end = len(_as_read(text[: sentence.end - span.start], self.links))
                own = [weight for _, last, weight in tokens if start < last <= end]
                found.append(Sentence(self.session, self.index, sentence, fmean(own or [0])))
                start = end
        return found


def selected_drafts(
    topics: Sequence[Topic], generator: Generator, search: SearchOptions | None
) -> list[list[Draft]]:
    """For a model that selects. Only parts with a salient sentence are decoded, if `search`."""
    by_topic = [
        [_Part.of(s, n, spans) for n, s in enumerate(topic.sessions) for spans in part_spans(s)]
        for topic in topics
    ]
    parts = [part for own in by_topic for part in own]
    salience = generator.salience([part.source for part in parts]) or ()
    sentences = [part.sentences(own) for part, own in zip(parts, salience, strict=True)]
    written: dict[int, list[str]] = {}
    if search:  # salience has decided that there is a point, so the list may not be empty
        search = replace(search, min_len=max(search.min_len, 1))
        chosen = [n for n, own in enumerate(sentences) if max(s.salience for s in own) >= SALIENT]
        sources = [Topic("", None, (parts[n].source,)) for n in chosen]
        written = dict(zip(chosen, generator.points(sources, search), strict=True))
    drafts = (
        Draft(sentences[n], list(map(part.links.restored, written.get(n, ()))), is_selected=True)
        for n, part in enumerate(parts)
    )
    return [list(islice(drafts, len(own))) for own in by_topic]


def unselected_drafts(
    topics: Sequence[Topic], generator: Generator, search: SearchOptions
) -> list[list[Draft]]:
    """For any other model. It reads several sessions at once, and each may support its points."""
    parts = [list(topic_parts(topic)) for topic in topics]
    lists = iter(generator.points([part for own in parts for part, _ in own], search))
    drafts = []
    for topic, own in zip(topics, parts, strict=True):
        written: dict[int, list[str]] = {}
        for (_, sessions), points in zip(own, lists, strict=False):
            for n in sessions:
                written.setdefault(n, []).extend(points)
        drafts.append([Draft(sentences_of(topic.sessions[n], n), p) for n, p in written.items()])
    return drafts
