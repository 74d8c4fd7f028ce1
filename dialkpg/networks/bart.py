"""The BART backbone that both methods extend."""

from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.decoder import Decoder, DecoderCache, Memory
from dialkpg.networks.layers import Dropout, Encoder, Shape
from dialkpg.networks.linear import Linear, Weighted
from dialkpg.networks.packing import Packing
from dialkpg.networks.table import Table
from dialkpg.vocabulary import BOS, EOS, PAD, Vocabulary

_INIT_STD = 0.02
SHAPES = {
    "tiny": Shape(width=64, layers=2, heads=4, inner_width=128),
    "base": Shape(width=768, layers=6, heads=12, inner_width=3072),
    "large": Shape(width=1024, layers=12, heads=16, inner_width=4096),
}


@dataclass(frozen=True)
class BartConfig:
    vocabulary: Vocabulary
    shape: Shape
    dropout: Dropout
    lora_rank: int = 0  # above 0, adapters of this rank train in place of the backbone's matrices


def pack(padded: Tensor) -> tuple[Tensor, Packing]:
    """Right-padded tokens `[B, T]` as `[N]`."""
    packing = Packing((padded != PAD).sum(1))
    return packing.unpad(padded[:, : packing.mask.size(1)]), packing


def initialize(module: nn.Module, std: float = _INIT_STD) -> None:
    """BART's initialization, for `Module.apply`."""
    if isinstance(module, nn.Linear | nn.Embedding | Weighted):
        nn.init.normal_(module.weight, std=std)
    if isinstance(module, nn.Linear) and module.bias is not None:
        nn.init.zeros_(module.bias)


class Bart(nn.Module):
    """An encoder, a decoder and one embedding table for both and for the output.

    As in BART's pretraining, the decoder reads `</s> <s>` before the first word. That stays in
    here: targets and hypotheses are words and a closing `</s>`, in training and in search alike.
    """

    def __init__(self, config: BartConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = Table(len(config.vocabulary), config.shape.width)
        self.encoder = Encoder(config.shape, config.dropout)
        self.decoder = Decoder(config.shape, config.dropout)
        # BART's scale suits its width; a much narrower network hardly learns from it.
        self.apply(partial(initialize, std=max(_INIT_STD, 0.5 / config.shape.width**0.5)))
        if config.lora_rank:
            self.embedding.adapt()
            for module in self.modules():
                if isinstance(module, Linear):
                    module.adapt(config.lora_rank)
                elif isinstance(module, nn.Embedding):  # the positions
                    module.requires_grad_(False)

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
