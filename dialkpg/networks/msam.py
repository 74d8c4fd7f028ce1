"""MSAM: sessions encoded apart, and salience at three levels added to the attention keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dialkpg.networks.bart import Bart, Memory, initialize
from dialkpg.networks.config import BartConfig
from dialkpg.networks.packing import Packing, pack
from dialkpg.tokenization.salience import CLASSES
from dialkpg.tokenization.vocabulary import EOS

SESSION_ENCODINGS = ("ordered", "separate", "joint")
SALIENCE_MODES = ("moe", "linear", "token", "utterance", "session", "none")
SALIENCE_FEEDS = ("predicted", "gold")
UNIT_STATES = ("pooled", "marker")
_CONTEXT_WIDTH = 64


@dataclass(frozen=True)
class MsamConfig(BartConfig):
    session_encoding: str = "ordered"
    salience: str = "moe"
    salience_feed: str = "predicted"
    gate_width: int = 0  # 0 is the model's width
    unit_states: str = "marker"  # what stands for an utterance or a session

    @property
    def levels(self) -> list[str]:
        mixed = self.salience in ("moe", "linear")
        return [level for level in CLASSES if mixed or level == self.salience]


@dataclass(frozen=True)
class Prediction:
    """One level's logits `[units, classes]`, and how its units fall into examples."""

    logits: Tensor
    packing: Packing

    def loss(self, labels: Tensor) -> Tensor:
        """Each example's mean cross-entropy (eq. 12)."""
        return self.packing.mean(F.cross_entropy(self.logits.float(), labels, reduction="none"))


@dataclass(frozen=True)
class SalientMemory(Memory):
    predictions: Mapping[str, Prediction]


@dataclass(frozen=True)
class Allocation:
    """One level's salience embedding for every token, kept as its two small factors."""

    weights: Tensor  # [N, classes]
    table: Tensor  # [classes, D]

    def dense(self) -> Tensor:
        """The expected embedding (eq. 6); under one-hot weights, the label's own (eq. 5)."""
        return self.weights @ self.table


class Level(nn.Module):
    """A salience classifier (eq. 4, 7, 8) and its embedding table.

    The table starts at zero, so that an untrained MSAM is the pretrained BART.
    """

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.head = nn.Linear(width, classes, bias=False).apply(initialize)
        self.table = nn.Parameter(torch.zeros(classes, width))


class SessionContext(nn.Module):
    """Lets a session's head see the topic's other sessions, on which its label depends."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.into = nn.Linear(2 * width + 1, _CONTEXT_WIDTH)
        self.back = nn.Linear(_CONTEXT_WIDTH, width)
        self.apply(initialize)

    def forward(self, sessions: Tensor, sizes: Tensor, topics: Packing) -> Tensor:
        """`[S, D]` from each session's state, the others' mean, and its share of the tokens."""
        own = F.layer_norm(sessions.float(), sessions.shape[1:])
        count = topics.lengths[topics.rows, None]
        others = (topics.sum(own)[topics.rows] - own) / (count - 1).clamp(min=1)
        share = sizes / topics.sum(sizes)[topics.rows]
        # One number among so many states would learn slowly at their scale.
        features = torch.cat([own, own * others, share.log()[:, None] * own.size(1) ** 0.5], 1)
        return sessions + self.back(F.gelu(self.into(features)))


class Gate(nn.Module):
    def __init__(self, width: int, hidden: int, experts: int) -> None:
        super().__init__()
        self.matches = nn.ModuleList(
            nn.Linear(4 * width, hidden, bias=False) for _ in range(experts)
        )
        self.weigh = nn.Linear(experts * hidden, experts, bias=False)
        self.apply(initialize)

    def forward(self, states: Tensor, allocations: Sequence[Allocation]) -> Tensor:
        """G `[N, experts]` (eq. 9).

        [H, d, H - d, H * d] W is regrouped as H (Wa + Wc) + d (Wb - Wc) + (H * d) Wd. The middle
        product then runs on the table's few rows, which halves the work.
        """
        matched = []
        for match, salience in zip(self.matches, allocations, strict=True):
            a, b, c, d = match.get_parameter("weight").chunk(4, 1)
            products = F.linear(states, a + c) + F.linear(states * salience.dense(), d)
            matched.append(F.relu(products + salience.weights @ F.linear(salience.table, b - c)))
        return self.weigh(torch.cat(matched, -1)).softmax(-1)


def running_positions(windows: Packing, examples: Packing, limit: int) -> Tensor:
    """Positions that go on from window to window of an example, and start over at `limit`.

    Where they restart with each session, the decoder cannot tell which session comes next.
    """
    opens_example = examples.positions[windows.positions == 0] == 0
    firsts, end = [], 0
    for length, is_first in zip(windows.lengths.tolist(), opens_example.tolist(), strict=True):
        firsts.append(0 if is_first or end + length > limit else end)
        end = firsts[-1] + length
    return windows.positions + windows.lengths.new_tensor(firsts)[windows.rows]


class Msam(Bart, config=MsamConfig):
    config: MsamConfig

    def __init__(self, config: MsamConfig) -> None:
        super().__init__(config)
        width = config.shape.width
        self.levels = nn.ModuleDict({name: Level(width, CLASSES[name]) for name in config.levels})
        hidden = config.gate_width or width
        self.gate = Gate(width, hidden, len(CLASSES)) if config.salience == "moe" else None
        if config.unit_states == "pooled" and "session" in self.levels:
            self.session_context = SessionContext(width)
        if config.salience == "linear":
            self.linear_mix = nn.Parameter(torch.zeros(len(CLASSES)))

    def forward(
        self,
        source: Tensor,
        previous: Tensor,
        target: Tensor,
        labels: Mapping[str, Tensor],
        smoothing: float = 0.0,
    ) -> dict[str, Tensor]:
        """The loss terms of eq. 12-13, `[B]` each, and which salience predictions are right."""
        memory = self.encode(source, labels)
        states, packing = self.decode(previous, memory)
        terms = self.generation_losses(states, packing, target, smoothing)
        terms["generation"] = terms["generation"] / packing.lengths
        for level, prediction in memory.predictions.items():
            terms[level] = prediction.loss(labels[level])
            terms[f"{level}_correct"] = prediction.logits.argmax(-1) == labels[level]
        return terms

    def encode(self, source: Tensor, labels: Mapping[str, Tensor] | None = None) -> SalientMemory:
        """H (eq. 2-3) as the values and H + MoE(x) as the keys (eq. 11).

        `labels`, packed for each level, are read only in training with the gold feed.
        """
        tokens, examples = pack(source)
        starts = examples.positions == 0
        if self.config.session_encoding != "joint":
            starts |= tokens == self.config.vocabulary.marker("session")
        windows = self.windows(tokens, starts, limit := self.config.shape.positions)
        is_ordered = self.config.session_encoding == "ordered"
        positions = running_positions(windows, examples, limit) if is_ordered else None
        states = self.encoder(self.embedding(tokens), windows, positions)

        gold = labels if self.training and self.config.salience_feed == "gold" else None
        predictions, allocations = {}, []
        for name, level in self.levels.items():
            assert isinstance(level, Level)
            is_unit, owners = self._units(name, tokens)
            units = examples.subset(is_unit)
            logits = level.head(self._unit_states(name, states, is_unit, owners, units))
            predictions[name] = Prediction(logits, units)
            weights = logits.softmax(-1)
            if gold is not None:
                weights = F.one_hot(gold[name], CLASSES[name]).to(weights)
            # Row 0 is for tokens with no unit at this level, whose embedding is zero.
            allocations.append(Allocation(F.pad(weights, (0, 0, 1, 0))[owners], level.table))
        keys = states + self.mixture(states, allocations) if allocations else states
        return SalientMemory(keys, states, examples, predictions)

    def _units(self, level: str, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Which tokens stand for a unit of `level`, and each token's unit, counted from 1."""
        marker = self.config.vocabulary.marker
        is_unit = torch.ones_like(tokens, dtype=torch.bool)
        if level != "token":
            is_unit = tokens == marker(level)
        owners = is_unit.cumsum(0)
        if level == "utterance":  # <session> and </s> lie outside every utterance
            owners *= (tokens != marker("session")) & (tokens != EOS)
        return is_unit, owners

    def _unit_states(
        self, level: str, states: Tensor, is_unit: Tensor, owners: Tensor, units: Packing
    ) -> Tensor:
        """The paper reads each unit's marker. But BART's state at the first position of a window,
        where `<session>` stands, hardly depends on the input. `pooled` reads the unit's mean."""
        if level == "token" or self.config.unit_states == "marker":
            return states[is_unit]
        sizes = torch.bincount(owners, minlength=len(units.rows) + 1)[1:]
        sums = states.new_zeros(len(sizes) + 1, states.size(1), dtype=torch.float32)
        means = sums.index_add(0, owners, states.float())[1:] / sizes[:, None]
        return self.session_context(means, sizes, units) if level == "session" else means

    def mixture(self, states: Tensor, allocations: Sequence[Allocation]) -> Tensor:
        """MoE(x) `[N, D]` (eq. 10). The linear mix has the same learned shares for every token."""
        if len(allocations) == 1:
            return allocations[0].dense()
        shares = self.gate(states, allocations) if self.gate else self.linear_mix.softmax(0)[None]
        weights = [shares[:, i, None] * level.weights for i, level in enumerate(allocations)]
        return torch.cat(weights, 1) @ torch.cat([level.table for level in allocations])
