"""Beam search. It returns the hypotheses of fairseq's generator, with less work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.networks.backends import Backend
from dialkpg.networks.bart import Bart, Memory
from dialkpg.search import SearchOptions
from dialkpg.search.repeats import block_repeats, end_at_repeat
from dialkpg.tokenization.vocabulary import EOS, PAD


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tensor  # ends with </s>
    score: float  # the sum of `token_scores` over length ** lenpen
    token_scores: Tensor


@dataclass
class Endings:
    """Which of an example's hypotheses may end. Its search is over when no places are left.

    fairseq gives the places to the first that end. A list can end after any of its points, so
    poor short lists then take them all while the best is still being written. `reserved` keeps
    the last place until the leading hypothesis has ended.
    """

    places: int
    reserved: bool

    def admit(self, leads: bool) -> bool:
        self.reserved = self.reserved and not leads
        admitted = self.places > int(self.reserved)
        self.places -= admitted
        return admitted


def _max_lengths(network: Bart, source_lengths: Tensor, options: SearchOptions) -> Tensor:
    room = network.config.shape.positions - 2  # the decoder reads </s> <s> first
    lengths = (options.max_len_a * source_lengths + options.max_len_b).long().clamp(max=room)
    if options.min_len > (shortest := int(lengths.min())):
        raise InputError(f"--min-len {options.min_len} is over the maximum length, {shortest}")
    return lengths


def _rule_out(
    scores: Tensor, prefix: Tensor, must_end: Tensor, separator: int, options: SearchOptions
) -> None:
    scores[..., PAD] = -torch.inf
    block_repeats(scores, prefix, options.no_repeat_ngram_size)
    if prefix.size(-1) < options.min_len:
        scores[..., EOS] = -torch.inf
    if must_end.any():
        scores[must_end, :, :EOS] = scores[must_end, :, EOS + 1 :] = -torch.inf
    if not options.repeat_points and prefix.size(-1) >= options.min_len:
        end_at_repeat(scores, prefix, separator, EOS)


def _best_candidates(
    logits: Tensor, count: int, rule_out: Callable[[Tensor], None], backend: Backend
) -> tuple[Tensor, Tensor]:
    """The log-probabilities and ids `[B, beam, count]` of each hypothesis's best next tokens."""
    normalizer = backend.logsumexp(logits := logits.float())
    rule_out(logits)
    best, words = backend.topk(logits, min(count, logits.size(-1)))
    return best - normalizer, words


def _finish(tokens: Tensor, totals: Tensor, lenpen: float) -> Hypothesis:
    token_scores = totals.diff(prepend=totals.new_zeros(1))
    return Hypothesis(tokens.clone(), float(totals[-1]) / len(tokens) ** lenpen, token_scores)


def _extend(prefix: Tensor, parents: Tensor, new: Tensor) -> Tensor:
    return torch.cat([prefix.take_along_dim(parents[..., None], 1), new[..., None]], -1)


@torch.no_grad()
def beam_search(
    network: Bart, memory: Memory, source_lengths: Tensor, options: SearchOptions
) -> list[list[Hypothesis]]:
    """Up to `options.beam` hypotheses for each example, best first."""
    beam = min(options.beam, len(network.config.vocabulary) // 2)
    separator = network.config.vocabulary.marker("point")
    max_lengths = _max_lengths(network, source_lengths, options)
    finished: list[list[Hypothesis]] = [[] for _ in source_lengths]
    endings = [Endings(beam, options.no_early_stop) for _ in finished]
    cache, logits = network.start(memory)
    live = list(range(len(finished)))  # the examples still in the batch
    tokens = source_lengths.new_empty(len(live), 1, 0)
    totals = tokens.float()  # each hypothesis's running score after each of its tokens
    running = totals.new_zeros(len(live), 1)

    while True:
        must_end = max_lengths <= tokens.size(-1)
        rule_out = partial(
            _rule_out, prefix=tokens, must_end=must_end, separator=separator, options=options
        )
        # Each beam can end in one way only, so `beam` of twice as many candidates go on.
        scores, words = _best_candidates(logits, 2 * beam, rule_out, network.backend)
        del logits  # so that the next step's can take their memory
        running, flat = (scores + running[..., None]).flatten(1).topk(2 * beam)
        parents, words = flat // scores.size(-1), words.flatten(1).gather(1, flat)
        tokens, totals = _extend(tokens, parents, words), _extend(totals, parents, running)

        ends = (words == EOS) & running.isfinite()
        for row, rank in ends[:, :beam].nonzero().tolist():
            if endings[live[row]].admit(leads=rank == 0):
                hypothesis = _finish(tokens[row, rank], totals[row, rank], options.lenpen)
                finished[live[row]].append(hypothesis)
        rows = [
            row
            for row, at_limit in enumerate(must_end.tolist())
            if not at_limit and len(finished[live[row]]) < beam
        ]
        if not rows:
            return [sorted(found, key=lambda h: -h.score) for found in finished]

        kept = flat.new_tensor(rows)
        if len(rows) < len(live):
            cache.select(kept)
            live, max_lengths = [live[row] for row in rows], max_lengths[kept]
        chosen = kept[:, None], ends[kept].byte().argsort(stable=True)[:, :beam]
        tokens, totals, running = tokens[chosen], totals[chosen], running[chosen]
        cache.reorder(parents[chosen])
        logits = network.step(cache, tokens[..., -1])
