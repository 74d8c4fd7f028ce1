"""A trained model, from conversations to knowledge points or summaries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from dialkpg.checkpoints import Description, build_network, read_checkpoint
from dialkpg.errors import InputError
from dialkpg.networks.bart import Bart
from dialkpg.networks.packing import batches, padded
from dialkpg.networks.precision import PRECISIONS, autocast, default_device
from dialkpg.networks.tidsum import Tidsum
from dialkpg.readers import Row, parse_sessions, parse_topics
from dialkpg.records import Points, Session, Summary, Topic
from dialkpg.search import POINTS_SEARCH, SUMMARY_SEARCH, SearchOptions, beam_search
from dialkpg.sequences import dialogue_source, topic_source
from dialkpg.vocabulary import PAD

# A record, its JSON form, or a dialogue as "Name: text" lines
Conversation = Topic | Session | Mapping[str, Any] | str

_BATCH_TOKENS = 6000
_BATCH_EXAMPLES = 48
_METHODS = {"dialkpg": "points", "tidsum": "summarize"}


def _rows(conversations: Conversation | Iterable[Conversation]) -> list[Row]:
    if isinstance(conversations, Topic | Session | Mapping | str):
        conversations = [conversations]
    rows = []
    for n, item in enumerate(conversations, 1):
        fields = item.to_json() if isinstance(item, Topic | Session) else item
        rows.append(Row({"dialogue": item} if isinstance(item, str) else fields, f"record {n}"))
    return rows


class Model:
    """Made by `dialkpg.load`. An MSAM model has `points`; a TIDSum model has `summarize`."""

    def __init__(self, description: Description, network: Bart, precision: str) -> None:
        if precision not in PRECISIONS:
            raise InputError(f"precision '{precision}' is not one of {', '.join(PRECISIONS)}")
        self.description = description
        self.network = network.eval()
        self.precision = precision

    @classmethod
    def load(cls, path: str | Path, precision: str, device: str | None) -> Model:
        description, weights = read_checkpoint(path)
        with torch.device("meta"):
            network = build_network(description.config)
        # Copies, since the file is memory-mapped and a training run may write over it.
        place = device or default_device()
        network.load_state_dict(
            {k: v.to(place, copy=True) for k, v in weights.items()}, assign=True
        )
        return cls(description, network.float(), precision)

    def points(
        self,
        conversations: Conversation | Iterable[Conversation],
        search: SearchOptions = POINTS_SEARCH,
    ) -> list[Points]:
        """Each topic's knowledge points, in input order. Sessions are gathered by `topic`."""
        self._require("points")
        topics, tokenizer = parse_topics(_rows(conversations)), self.description.tokenizer
        sources = [
            topic_source(topic, tokenizer).tokens if any(t.text for t in topic.turns) else []
            for topic in topics
        ]
        lists = (tokenizer.decode_parts(ids, "point") for ids in self._generate(sources, search))
        return [
            Points(topic.id, topic.topic, tuple(dict.fromkeys(points)))
            for topic, points in zip(topics, lists, strict=True)
        ]

    def summarize(
        self,
        conversations: Conversation | Iterable[Conversation],
        search: SearchOptions = SUMMARY_SEARCH,
    ) -> list[Summary]:
        """Each conversation's summary, in input order."""
        self._require("summarize")
        sessions, tokenizer = parse_sessions(_rows(conversations)), self.description.tokenizer
        sources = [
            dialogue_source(session, tokenizer) if any(t.text for t in session.turns) else []
            for session in sessions
        ]
        texts = map(tokenizer.decode, self._generate(sources, search))
        return [Summary(session.id, text) for session, text in zip(sessions, texts, strict=True)]

    def _require(self, method: str) -> None:
        if (own := _METHODS[self.description.task]) != method:
            raise InputError(f"this model was trained for '{own}', not for '{method}'")

    def _generate(self, sources: Sequence[list[int]], search: SearchOptions) -> list[list[int]]:
        """The best hypothesis for each source. Where nothing was said, nothing is made up."""
        sizes = list(map(len, sources))
        order = sorted(filter(sizes.__getitem__, range(len(sizes))), key=sizes.__getitem__)
        outputs: list[list[int]] = [[] for _ in sources]
        with tqdm(
            total=len(order), unit=" records", disable=None, delay=2, leave=False
        ) as progress:
            for batch in batches(order, sizes, _BATCH_TOKENS, _BATCH_EXAMPLES):
                for i, ids in zip(
                    batch, self._search([sources[i] for i in batch], search), strict=True
                ):
                    outputs[i] = ids
                progress.update(len(batch))
        return outputs

    @torch.no_grad()
    def _search(self, sources: Sequence[list[int]], search: SearchOptions) -> list[list[int]]:
        network, topic_model = self.network, self.description.topic_model
        device = network.embedding.weight.device
        source = padded(sources).to(device)
        with autocast(self.precision, device):
            if isinstance(network, Tidsum) and topic_model and network.config.prompt:
                labels = topic_model.label_sources(source, self.description.tokenizer)
                memory = network.encode(source, labels.latent)
            else:
                memory = network.encode(source)
            found = beam_search(network, memory, (source != PAD).sum(1), search)
        return [hypotheses[0].tokens.tolist() for hypotheses in found]
