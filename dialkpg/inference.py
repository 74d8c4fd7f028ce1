"""A trained network's own output for topics and dialogues."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from dialkpg.checkpoints import Description, network_with
from dialkpg.errors import InputError
from dialkpg.export.folder import load_model
from dialkpg.networks.bart import Bart
from dialkpg.networks.msam import Msam
from dialkpg.networks.packing import padded
from dialkpg.networks.precision import autocast, default_device
from dialkpg.networks.tidsum import Tidsum
from dialkpg.records import Session, Topic
from dialkpg.runs import batches
from dialkpg.search import SearchOptions, beam_search
from dialkpg.sequences import dialogue_source, topic_source
from dialkpg.vocabulary import PAD

_BATCH_TOKENS = 6000
_BATCH_EXAMPLES = 48
_COMMANDS = {"dialkpg": "points", "tidsum": "summarize"}

Span = tuple[int, int, float]  # a range of a turn's characters, and its weight


class Generator:
    def __init__(self, description: Description, network: Bart, precision: str) -> None:
        self.description = description
        self.network = network.eval()
        self.precision = precision
        self._tokenizer = description.tokenizer
        self._device = network.embedding.weight.device

    @classmethod
    def load(cls, path: str | Path, precision: str, device: str | None) -> Generator:
        description, network = load_model(path)
        # Copies, since the file is memory-mapped and a training run may write over it.
        place = device or default_device()
        weights = {k: v.to(place, copy=True) for k, v in network.state_dict().items()}
        return cls(description, network_with(description.config, weights), precision)

    def require(self, command: str) -> None:
        if (own := _COMMANDS[self.description.task]) != command:
            raise InputError(f"this model was trained for '{own}', not for '{command}'")

    def points(self, topics: Sequence[Topic], search: SearchOptions) -> list[list[str]]:
        self.require("points")
        sources = [
            topic_source(topic, self._tokenizer).tokens if any(t.text for t in topic.turns) else []
            for topic in topics
        ]
        return [self._tokenizer.decode_parts(ids, "point") for ids in self._best(sources, search)]

    def summaries(self, sessions: Sequence[Session], search: SearchOptions) -> list[str]:
        self.require("summarize")
        sources = [dialogue_source(session, self._tokenizer) for session in sessions]
        return list(map(self._tokenizer.decode, self._best(sources, search)))

    def _batches(self, sources: Sequence[list[int]]) -> Iterator[tuple[list[int], Tensor]]:
        """Of like lengths. Where nothing was said, nothing is made up."""
        sizes = list(map(len, sources))
        order = sorted(filter(sizes.__getitem__, range(len(sizes))), key=sizes.__getitem__)
        for batch in batches(order, sizes, _BATCH_TOKENS, _BATCH_EXAMPLES):
            yield batch, padded(sources[i] for i in batch).to(self._device)

    @torch.no_grad()
    def _best(self, sources: Sequence[list[int]], search: SearchOptions) -> list[list[int]]:
        network, topic_model = self.network, self.description.topic_model
        outputs: list[list[int]] = [[] for _ in sources]
        with autocast(self.precision, self._device):
            for batch, source in self._batches(sources):
                if isinstance(network, Tidsum) and topic_model and network.config.prompt:
                    latent = topic_model.label_sources(source, self._tokenizer).latent
                    memory = network.encode(source, latent)
                else:
                    memory = network.encode(source)
                found = beam_search(network, memory, (source != PAD).sum(1), search)
                for i, (best, *_) in zip(batch, found, strict=True):
                    outputs[i] = best.tokens.tolist()
        return outputs

    @torch.no_grad()
    def salience(self, sessions: Sequence[Session]) -> list[list[list[Span]]] | None:
        """By session and turn, each token's chance of being salient; None without that head."""
        if not (isinstance(self.network, Msam) and "token" in self.network.levels):
            return None
        sources = [topic_source(Topic("", None, (s,)), self._tokenizer) for s in sessions]
        result: list[list[list[Span]]] = [[] for _ in sessions]
        with autocast(self.precision, self._device):
            for batch, source in self._batches([source.tokens for source in sources]):
                prediction = self.network.encode(source).predictions["token"]
                rows = prediction.packing.pad(prediction.logits.float().softmax(-1)[:, 1]).tolist()
                for i, chances in zip(batch, rows, strict=True):
                    result[i] = [
                        [(*span, chances[n]) for n, span in enumerate(spans, first)]
                        for first, spans in sources[i].turns
                    ]
        return result

    @torch.no_grad()
    def topic_mixes(self, sessions: Sequence[Session]) -> list[dict[str, float]] | None:
        """Each dialogue's share of each topic, by its top words; None without a topic model."""
        if not (topic_model := self.description.topic_model):
            return None
        names = [f"{n}: {', '.join(words[:4])}" for n, words in enumerate(topic_model.words, 1)]
        mixes: list[dict[str, float]] = [{} for _ in sessions]
        with autocast(self.precision, self._device):
            for batch, source in self._batches(
                [dialogue_source(s, self._tokenizer) for s in sessions]
            ):
                shares = topic_model.label_sources(source, self._tokenizer).distribution.tolist()
                for i, row in zip(batch, shares, strict=True):
                    mixes[i] = dict(zip(names, row, strict=True))
        return mixes
