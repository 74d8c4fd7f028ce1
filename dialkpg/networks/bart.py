"""BART, which both methods extend: post-norm Transformer layers over packed tokens.

BERT is made of the same encoder.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.batching import batches
from dialkpg.networks.attention import attention, padded_heads
from dialkpg.networks.backends import BackendModule
from dialkpg.networks.config import BartConfig, Dropout, Shape
from dialkpg.networks.dropout import dropout, dropout_mask
from dialkpg.networks.embedding import TiedEmbedding
from dialkpg.networks.linear import Linear, PrepackedWeight
from dialkpg.networks.packing import Packing, pack
from dialkpg.tokenization.vocabulary import BOS, EOS

_INIT_STD = 0.02
NETWORKS: dict[type[BartConfig], type[Bart]] = {}  # each subclass of `Bart` that names its config

# Maps packed projections to the packed result of attention. It hides whether the keys come
# from the same pass (training) or from a cache (search), so that each layer has one forward.
type Attend = Callable[[Tensor], Tensor]


class Sublayer(BackendModule):
    """A projection, some operation on it, a projection back, the residual and the norm."""

    def __init__(self, shape: Shape, into: int, back: int, rate: float, gelu: bool = False) -> None:
        super().__init__()
        self.into = Linear(shape.width, into, gelu)
        self.back = Linear(back, shape.width)
        self.rate = rate
        self.norm = nn.LayerNorm(shape.width, shape.norm_eps)

    def forward(self, x: Tensor, operation: Callable[[Tensor], Tensor]) -> Tensor:
        update = self.back(operation(self.into(x)))
        if self.training and self.rate:
            return self.norm(torch.addcmul(x, update, dropout_mask(update, self.rate)))
        return self.backend.add_and_norm(update, x, self.norm)


class EncoderLayer(nn.Module):
    def __init__(self, shape: Shape, rates: Dropout) -> None:
        super().__init__()
        self.attention = Sublayer(shape, 3 * shape.width, shape.width, rates.residual)
        self.feed_forward = Sublayer(
            shape, shape.inner_width, shape.inner_width, rates.residual, gelu=True
        )
        self.rates = rates

    def activation_dropout(self, x: Tensor) -> Tensor:
        return dropout(x, self.rates.activation * self.training)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.feed_forward(self.attention(x, attend), self.activation_dropout)


class DecoderLayer(EncoderLayer):
    def __init__(self, shape: Shape, rates: Dropout) -> None:
        super().__init__(shape, rates)
        self.cross_attention = Sublayer(shape, shape.width, shape.width, rates.residual)
        self.source_key = Linear(shape.width, shape.width)
        self.source_value = Linear(shape.width, shape.width)

    def forward(self, x: Tensor, attend: Attend, attend_source: Attend) -> Tensor:  # type: ignore[override]
        x = self.cross_attention(self.attention(x, attend), attend_source)
        return self.feed_forward(x, self.activation_dropout)


class Stack(BackendModule):
    """Learned positions, a norm, then layers of one kind."""

    def __init__(self, shape: Shape, rates: Dropout, layer: type[EncoderLayer]) -> None:
        super().__init__()
        self.shape = shape
        self.positions = nn.Embedding(shape.positions, shape.width)
        self.norm = nn.LayerNorm(shape.width, shape.norm_eps)
        self.layers = nn.ModuleList(layer(shape, rates) for _ in range(shape.layers))
        self.rates = rates

    def add_positions(self, embedded: Tensor, positions: Tensor) -> Tensor:
        """The first layer's input. Under mixed precision, all states from here on are bf16."""
        x = self.backend.cast(self.norm(embedded + self.positions(positions)))
        return dropout(x, self.rates.residual * self.training)

    @property
    def attention_dropout(self) -> float:
        return self.rates.attention * self.training

    def attend_within(self, packing: Packing, causal: bool) -> Attend:
        """Self-attention in which a token sees only its own sequence."""
        heads, rate = self.shape.heads, self.attention_dropout
        return lambda x: self.backend.self_attention(x, packing, heads, causal, rate)


class Encoder(Stack):
    def __init__(self, shape: Shape, rates: Dropout) -> None:
        super().__init__(shape, rates, EncoderLayer)

    def forward(
        self, embedded: Tensor, windows: Packing, positions: Tensor | None = None
    ) -> Tensor:
        """Encode each window of `[N, D]` on its own. Without `positions`, each starts at 0."""
        x = self.add_positions(embedded, windows.positions if positions is None else positions)
        if not (limit := self.backend.encoder_tokens):
            return self._through_layers(x, windows)
        lengths = windows.lengths.tolist()
        runs = [windows.lengths[r] for r in batches(range(len(lengths)), lengths, limit)]
        parts = x.split([int(run.sum()) for run in runs])
        return torch.cat(list(map(self._through_layers, parts, map(Packing, runs), strict=True)))

    def _through_layers(self, x: Tensor, windows: Packing) -> Tensor:
        attend = self.attend_within(windows, causal=False)
        for layer in self.layers:
            x = layer(x, attend)
        return x


@dataclass(frozen=True)
class Memory:
    """What the decoder attends to: packed `[N, D]` keys and values, one sequence per example."""

    keys: Tensor
    values: Tensor
    packing: Packing


class Decoder(Stack):
    def __init__(self, shape: Shape, dropout: Dropout) -> None:
        super().__init__(shape, dropout, DecoderLayer)

    def sources(self, memory: Memory) -> Iterator[tuple[Tensor, Tensor]]:
        """Each layer's cross-attention keys and values, packed."""
        for layer in self.layers:
            assert isinstance(layer, DecoderLayer)
            yield layer.source_key(memory.keys), layer.source_value(memory.values)

    def forward(self, embedded: Tensor, packing: Packing, memory: Memory) -> Tensor:
        """States `[M, D]` for packed inputs `[M, D]`."""

        def attend_source(query: Tensor, source: tuple[Tensor, Tensor]) -> Tensor:
            keys, values = padded_heads(source, memory.packing, self.shape.heads)
            visible, rate = memory.packing.mask[:, None], self.attention_dropout
            return packing.unpad(attention(packing.pad(query), keys, values, visible, rate))

        x = self.add_positions(embedded, packing.positions)
        attend = self.attend_within(packing, causal=True)
        for layer, source in zip(self.layers, self.sources(memory), strict=True):
            x = layer(x, attend, partial(attend_source, source=source))
        return x


class DecoderCache:
    """The state of a search over B examples. `reorder` sets how many hypotheses each has."""

    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self._decoder = decoder
        self._kv = decoder.backend.kv_cache(
            decoder.sources(memory), memory.packing, decoder.shape.heads
        )
        self._position = memory.packing.lengths.new_zeros(())
        self.reorder, self.select = self._kv.reorder, self._kv.select

    def step(self, embedded: Tensor) -> Tensor:
        """States `[B, beam, D]` for each hypothesis's next input `[B, beam, D]`."""
        self._kv.advance()
        x = self._decoder.add_positions(embedded, self._position)
        for n, layer in enumerate(self._decoder.layers):
            x = layer(x, partial(self._kv.attend_past, n), partial(self._kv.attend_source, n))
        self._position += 1
        return x


def initialize(module: nn.Module, std: float = _INIT_STD) -> None:
    """BART's initialization, for `Module.apply`."""
    if isinstance(module, nn.Linear | nn.Embedding | PrepackedWeight):
        nn.init.normal_(module.weight, std=std)
    if isinstance(module, nn.Linear) and module.bias is not None:
        nn.init.zeros_(module.bias)


class Bart(BackendModule):
    """An encoder, a decoder and one embedding table for both and for the output.

    As in BART's pretraining, the decoder reads `</s> <s>` before the first word. That stays in
    here: targets and hypotheses are words and a closing `</s>`, in training and in search alike.
    """

    def __init_subclass__(cls, config: type[BartConfig] | None = None, **options: Any) -> None:
        """`class Mine(Msam, config=MyConfig)` is the network that a `MyConfig` builds."""
        super().__init_subclass__(**options)
        if config:
            NETWORKS[config] = cls

    def __init__(self, config: BartConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = TiedEmbedding(len(config.vocabulary), config.shape.width)
        self.encoder = Encoder(config.shape, config.dropout)
        self.decoder = Decoder(config.shape, config.dropout)
        # BART's scale suits its width; a much narrower network hardly learns from it.
        self.apply(partial(initialize, std=max(_INIT_STD, 0.5 / config.shape.width**0.5)))
        if config.lora_rank:
            self.embedding.add_lora()
            for module in self.modules():
                if isinstance(module, Linear):
                    module.add_lora(config.lora_rank)
                elif isinstance(module, nn.Embedding):  # the positions
                    module.requires_grad_(False)

    def new_parameters(self) -> Iterator[nn.Parameter]:
        """The method's own, which pretraining never saw."""
        backbone = ("embedding.", "encoder.", "decoder.")
        return (p for name, p in self.named_parameters() if not name.startswith(backbone))

    def encode(self, source: Tensor) -> Memory:
        """The memory for right-padded `source` `[B, S]`."""
        tokens, examples = pack(source)
        windows = self.windows(tokens, examples.positions == 0, self.config.shape.positions)
        states = self.encoder(self.embedding(tokens), windows)
        return Memory(states, states, examples)

    def windows(self, tokens: Tensor, starts: Tensor, limit: int) -> Packing:
        """Cut `tokens` `[N]` at `starts`, and between utterances wherever a run passes `limit`.

        Only an utterance that is itself over the limit is cut inside.
        """
        session, utterance = map(self.config.vocabulary.marker, ("session", "utterance"))
        opens = (tokens == session) | (tokens == BOS)
        cuts = (starts | opens | ((tokens == utterance) & ~opens.roll(1))).nonzero()[:, 0]
        sizes = cuts.diff(append=cuts.new_tensor([len(tokens)]))
        lengths: list[int] = []
        for size, is_start in zip(sizes.tolist(), starts[cuts].tolist(), strict=True):
            if not is_start and lengths[-1] + size <= limit:
                lengths[-1] += size
            else:
                lengths += [min(limit, size - done) for done in range(0, size, limit)]
        return Packing(cuts.new_tensor(lengths))

    def decode(self, previous: Tensor, memory: Memory) -> tuple[Tensor, Packing]:
        """Packed states `[M, D]`, one for each of `previous` `[B, T]`: `</s>`, then the words."""
        prefixed = F.pad(previous, (1, 0), value=EOS)
        prefixed[:, 1] = BOS
        tokens, packing = pack(prefixed)
        states = self.decoder(self.embedding(tokens), packing, memory)
        return states[packing.positions > 0], Packing(packing.lengths - 1)

    def logits(self, states: Tensor) -> Tensor:
        return self.embedding.logits(states)

    def generation_losses(
        self, states: Tensor, packing: Packing, target: Tensor, smoothing: float
    ) -> dict[str, Tensor]:
        """Each example's cross-entropy, summed over its tokens, with and without smoothing."""
        chosen, mean = self.embedding.log_probabilities(states, packing.unpad(target))
        smoothed = (1 - smoothing) * chosen + smoothing * mean
        return {"generation": -packing.sum(smoothed), "nll": -packing.sum(chosen)}

    def start(self, memory: Memory) -> tuple[DecoderCache, Tensor]:
        """A search's cache with one hypothesis an example, and its first logits `[B, 1, V]`."""
        cache = DecoderCache(self.decoder, memory)
        tokens = torch.full_like(memory.packing.lengths, EOS)[:, None]
        cache.step(self.embedding(tokens))
        return cache, self.step(cache, torch.full_like(tokens, BOS))

    def step(self, cache: DecoderCache, tokens: Tensor) -> Tensor:
        """Logits `[B, beam, V]` for what follows `tokens` `[B, beam]`."""
        return self.logits(cache.step(self.embedding(tokens)))
