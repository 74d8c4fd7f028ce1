"""A trained network's own output for topics and dialogues."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.files.shipped import model_path
from dialkpg.networks.bart import Bart
from dialkpg.networks.msam import Msam
from dialkpg.networks.packing import padded
from dialkpg.networks.precision import autocast, default_device
from dialkpg.networks.tidsum import Tidsum
from dialkpg.records import Session, Topic
from dialkpg.search import SearchOptions
from dialkpg.search.beam import beam_search
from dialkpg.search.parallel import map_batches
from dialkpg.serialization.checkpoints import Metadata
from dialkpg.serialization.exports import load_for_search
from dialkpg.serialization.tasks import POINTS, SUMMARY, TASKS, Task
from dialkpg.tokenization.sequences import dialogue_source, topic_source
from dialkpg.tokenization.vocabulary import PAD

TokenWeight = tuple[int, int, float]  # a range of a turn's characters, and its weight


class Generator:
    def __init__(self, metadata: Metadata, network: Bart, precision: str) -> None:
        self.metadata = metadata
        self.network = network.eval()
        self.precision = precision
        self._tokenizer = metadata.tokenizer
        self._device = network.embedding.weight.device

    @classmethod
    def load(cls, path: str | Path, precision: str, device: str | None) -> Generator:
        place = torch.device(device or default_device())
        return cls(*load_for_search(model_path(path), precision, place), precision)

    def require(self, task: Task) -> None:
        if (own := TASKS[self.metadata.task]) is not task:
            raise InputError(
                f"this model was trained for '{own.command}', not for '{task.command}'"
            )

    def points(self, topics: Sequence[Topic], search: SearchOptions) -> list[list[str]]:
        self.require(POINTS)
        sources = [
            topic_source(topic, self._tokenizer).tokens if any(t.text for t in topic.turns) else []
            for topic in topics
        ]
        return [self._tokenizer.decode_parts(ids, "point") for ids in self.best(sources, search)]

    def summaries(self, sessions: Sequence[Session], search: SearchOptions) -> list[str]:
        self.require(SUMMARY)
        sources = [dialogue_source(session, self._tokenizer) for session in sessions]
        return list(map(self._tokenizer.decode, self.best(sources, search)))

    def _each[Result](
        self, run: Callable[[Tensor], Sequence[Result]], sources: Sequence[list[int]]
    ) -> dict[int, Result]:
        """What `run` gives for each source, in padded batches. An empty source has no entry."""

        def run_batch(batch: list[int]) -> Sequence[Result]:
            return run(padded(sources[i] for i in batch).to(self._device))

        with torch.no_grad(), autocast(self.precision, self._device):
            return map_batches(run_batch, list(map(len, sources)), self._device)

    def best(self, sources: Sequence[list[int]], search: SearchOptions) -> list[list[int]]:
        """Each source's best hypothesis. Where nothing was said, nothing is made up."""
        network, topic_model = self.network, self.metadata.topic_model

        def run(source: Tensor) -> list[list[int]]:
            if isinstance(network, Tidsum) and topic_model and network.config.prompt:
                latent = topic_model.label_sources(source, self._tokenizer, network.backend).latent
                memory = network.encode(source, latent)
            else:
                memory = network.encode(source)
            found = beam_search(network, memory, (source != PAD).sum(1), search)
            return [best.tokens.tolist() for best, *_ in found]

        outputs = self._each(run, sources)
        return [outputs.get(i, []) for i in range(len(sources))]

    def salience(self, sessions: Sequence[Session]) -> list[list[list[TokenWeight]]] | None:
        """By session and turn, each token's chance of being salient; None without that head."""
        if not (isinstance(network := self.network, Msam) and "token" in network.levels):
            return None

        def run(source: Tensor) -> list[list[float]]:
            prediction = network.encode(source).predictions["token"]
            return prediction.packing.pad(prediction.logits.float().softmax(-1)[:, 1]).tolist()

        sources = [topic_source(Topic("", None, (s,)), self._tokenizer) for s in sessions]
        chances = self._each(run, [source.tokens for source in sources])
        return [
            [
                [(*span, chances[i][n]) for n, span in enumerate(spans, first)]
                for first, spans in source.turns
            ]
            for i, source in enumerate(sources)
        ]

    def topic_mixes(self, sessions: Sequence[Session]) -> list[dict[str, float]] | None:
        """Each dialogue's share of each latent topic, by top words; None without a topic model."""
        if not (topic_model := self.metadata.topic_model):
            return None
        names = [f"{n}: {', '.join(words[:4])}" for n, words in enumerate(topic_model.words, 1)]

        def run(source: Tensor) -> list[list[float]]:
            labels = topic_model.label_sources(source, self._tokenizer, self.network.backend)
            return labels.distribution.tolist()

        shares = self._each(run, [dialogue_source(s, self._tokenizer) for s in sessions])
        return [dict(zip(names, shares[i], strict=True)) for i in range(len(sessions))]
