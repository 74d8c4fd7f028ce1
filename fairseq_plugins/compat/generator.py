"""fairseq's own generator, mended to block n-grams and to end hypotheses as our search does."""

from typing import Any

from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor, nn

from dialkpg.search.beam import Endings
from dialkpg.search.repeats import block_repeats, end_at_repeat
from dialkpg.tokenization.vocabulary import EOS


class RepeatBlocker(nn.Module):
    """For fairseq's generator. Without its CUDA extension, fairseq's own blocks nothing: it
    takes the padding at the end of its token buffer for the latest tokens."""

    def __init__(self, size: int, separator: int | None, min_len: int) -> None:
        super().__init__()
        self.size = size
        self.separator = separator  # given, a repeated point ends its list
        self.min_len = min_len

    def forward(self, tokens: Tensor, scores: Tensor, _bsz: int, _beam: int, step: int) -> Tensor:
        block_repeats(scores, tokens[:, 1 : step + 1], self.size)
        if self.separator is not None and step >= self.min_len:
            end_at_repeat(scores, tokens[:, 1 : step + 1], self.separator, EOS)
        return scores


class WatchedBeamSearch(BeamSearch):
    """Remembers the token that each live example's leading hypothesis took."""

    def step(self, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor, Tensor]:
        scores, tokens, beams = super().step(*args, **kwargs)
        self.leading_tokens = tokens[:, 0]
        return scores, tokens, beams


class StockGenerator(SequenceGenerator):
    search: Any

    def __init__(
        self,
        *args: Any,
        no_early_stop: bool,
        no_repeat_ngram_size: int,
        separator: int | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.repeat_ngram_blocker = RepeatBlocker(no_repeat_ngram_size, separator, self.min_len)
        # Sampling, diverse beams and constraints have no one leading hypothesis.
        self._waits = no_early_stop and type(self.search) is BeamSearch
        if self._waits:
            self.search = WatchedBeamSearch(self.tgt_dict)

    def generate(self, models: Any, sample: dict[str, Any], **kwargs: Any) -> Any:
        self._endings = [Endings(self.beam_size, True) for _ in sample["net_input"]["src_tokens"]]
        return super().generate(models, sample, **kwargs)

    def finalize_hypos(self, step: int, beams: Tensor, scores: Tensor, *state: Any) -> Any:
        """`beams` are the flat indices of the hypotheses that end now, by example and rank."""
        if self._waits:
            finished = state[3]
            live = [e for e, done in zip(self._endings, finished, strict=True) if not done]
            leads = (self.search.leading_tokens == self.eos).tolist()
            rows = [beam // self.beam_size for beam in beams.tolist()]
            admitted = [i for i, row in enumerate(rows) if live[row].admit(leads[row])]
            if not admitted:
                return []
            beams, scores = beams[admitted], scores[admitted]
        return super().finalize_hypos(step, beams, scores, *state)
