"""TIDSum: a topic prompt before the encoder's input, and a topic extractor on the decoder."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.bart import Bart, Memory, initialize
from dialkpg.networks.config import BartConfig
from dialkpg.networks.packing import Packing, pack
from dialkpg.networks.topclus import Documents, TopClus, TopClusConfig
from dialkpg.networks.topic_words import TopicWords

PROMPT_PLACES = ("first", "second")  # in a window: before <s>, or after it
PROMPT_PROJECTIONS = ("none", "linear")


@dataclass(frozen=True)
class TidsumConfig(BartConfig):
    topics: int = 0
    prompt: bool = True
    extractor: bool = True
    single_stage: bool = False  # the topics are learned here, on the summarizer's own embeddings
    prompt_place: str = "first"
    prompt_projection: str = "none"
    topic_temperature: float = 1.0  # of the extractor's target

    @property
    def needs_topic_model(self) -> bool:
        return (self.prompt or self.extractor) and not self.single_stage


def tempered(distribution: Tensor, temperature: float) -> Tensor:
    """Each row to the power 1 / `temperature`, summing to 1 again."""
    return distribution if temperature == 1 else (distribution.log() / temperature).softmax(1)


class Tidsum(Bart, config=TidsumConfig):
    config: TidsumConfig

    def __init__(self, config: TidsumConfig) -> None:
        super().__init__(config)
        width = config.shape.width
        if config.extractor:
            layers = nn.Linear(width, width), nn.Tanh(), nn.Linear(width, config.topics)
            self.extractor = nn.Sequential(*layers).apply(initialize)
        if config.prompt and config.prompt_projection == "linear":
            self.prompt_projection = nn.Parameter(torch.zeros(width, width))
        if config.single_stage:
            self.topclus = TopClus(TopClusConfig(width, width // 2, config.topics))
            self.topic_words = TopicWords(len(config.vocabulary))

    def forward(
        self,
        source: Tensor,
        previous: Tensor,
        target: Tensor,
        topic_latent: Tensor | None = None,
        topic_distribution: Tensor | None = None,
        smoothing: float = 0.0,
    ) -> dict[str, Tensor]:
        """The loss terms, `[B]` each: generation (eq. 3), topic (eq. 2), single-stage TopClus.

        With the extractor, also its target `topic_distribution`, and where it is right.
        """
        terms = {}
        if self.config.single_stage:
            tokens, documents = self._documents(source)
            topic_latent = self.topclus.document_latent(documents)
            topic_distribution = self.topclus.log_distribution(topic_latent).exp().detach()
            words = documents.states[self.topic_words.mask(tokens)]
            terms["topclus"] = self.topclus.loss(documents, topic_latent, words).expand(len(source))
        states, packing = self.decode(previous, self.encode(source, topic_latent))
        terms |= self.generation_losses(states, packing, target, smoothing)
        if self.config.extractor:
            assert topic_distribution is not None
            logits = self.summary_topics(states, packing)
            wanted = tempered(topic_distribution, self.config.topic_temperature)
            terms["topic"] = F.cross_entropy(logits.float(), wanted, reduction="none")
            terms["topic_correct"] = logits.argmax(1) == topic_distribution.argmax(1)
            terms["topic_distribution"] = topic_distribution
        return terms

    def summary_topics(self, states: Tensor, packing: Packing) -> Tensor:
        """Topic logits `[B, K]` from the mean of the decoder's states (eq. 1)."""
        return self.extractor(packing.mean(states))

    def word_states(self, tokens: Tensor) -> Tensor:
        """What single-stage TopClus reads. Its losses do not move the embeddings."""
        return F.layer_norm(self.embedding(tokens).detach(), [self.config.shape.width])

    def _documents(self, source: Tensor) -> tuple[Tensor, Documents]:
        tokens, examples = pack(source)
        return tokens, Documents(self.word_states(tokens), examples)

    def own_topics(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Single-stage TopClus's latents `[B, latent]` and distributions `[B, K]`."""
        latent = self.topclus.document_latent(self._documents(source)[1])
        return latent, self.topclus.log_distribution(latent).exp()

    def prompt(self, topic_latent: Tensor) -> Tensor:
        """The topic-informed prompt `[B, D]`: the latent, repeated up to the model's width.

        A projection adds to that, and starts at zero.
        """
        width = self.config.shape.width
        prompt = topic_latent.repeat(1, -(-width // topic_latent.size(1)))[:, :width]
        if self.config.prompt_projection == "none":
            return prompt
        return prompt + F.linear(prompt.to(self.prompt_projection), self.prompt_projection)

    def encode(self, source: Tensor, topic_latent: Tensor | None = None) -> Memory:
        """The prompt goes in each window, so all of a long dialogue sees it.

        The paper puts it first, where BART's state hardly depends on the input.
        """
        if not self.config.prompt:
            return super().encode(source)
        if topic_latent is None:
            topic_latent = self.own_topics(source)[0]
        tokens, examples = pack(source)
        windows = self.windows(tokens, examples.positions == 0, self.config.shape.positions - 1)
        owners = examples.rows[windows.positions == 0]
        windows = Packing(windows.lengths + 1)
        is_prompt = windows.positions == PROMPT_PLACES.index(self.config.prompt_place)

        words = self.embedding(tokens)
        embedded = words.new_zeros(len(is_prompt), words.size(1))
        embedded[~is_prompt] = words
        embedded[is_prompt] = self.prompt(topic_latent)[owners].to(words)
        states = self.encoder(embedded, windows)
        return Memory(states, states, Packing(examples.lengths + torch.bincount(owners)))
