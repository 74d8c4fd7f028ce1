"""Any encoder-decoder of Transformers, such as T5, Pegasus or LED; or Fusion-in-Decoder on it."""

import logging
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.modeling_outputs import BaseModelOutput

from dialkpg.baselines.trainable import Trainable
from dialkpg.errors import InputError
from dialkpg.files.hub import model_file, repo_and_revision
from dialkpg.networks.packing import Packing
from dialkpg.records import Topic
from dialkpg.search import SearchOptions
from dialkpg.search.repeats import end_at_repeat
from dialkpg.text.point_lists import MARKER

logger = logging.getLogger(__name__)

_IGNORED = -100


class Seq2Seq(Trainable):
    def __init__(self, pretrained: str, fusion: bool, max_source_tokens: int) -> None:
        super().__init__()
        # On a CPU, plain products are several times faster than the fused kernel in bf16.
        attention = None if torch.cuda.is_available() else "eager"
        repo, revision = repo_and_revision(pretrained)
        model_file(pretrained, "config.json")  # names the cause if the model cannot be had
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(repo, revision=revision)
            self.model: Any = AutoModelForSeq2SeqLM.from_pretrained(
                repo, revision=revision, dtype=torch.float32, attn_implementation=attention
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(
                f"{pretrained}: not an encoder-decoder of Transformers ({cause})"
            ) from None
        self.tokenizer.add_tokens([MARKER], special_tokens=True)
        self.separator = self.tokenizer.convert_tokens_to_ids(MARKER)
        if self.separator >= self.model.get_input_embeddings().num_embeddings:
            self.model.resize_token_embeddings(self.separator + 1)
        self.fusion = fusion
        self.source_limit = min(max_source_tokens, self._positions("encoder"))
        self._has_warned = False

    def _positions(self, half: str) -> int:
        """T5's positions are relative, and have no limit."""
        shared = getattr(self.model.config, "max_position_embeddings", 1 << 30)
        return int(getattr(self.model.config, f"max_{half}_position_embeddings", shared))

    def _ids(self, text: str, **options: Any) -> list[int]:
        return list(
            self.tokenizer.encode(text, split_special_tokens=True, verbose=False, **options)
        )

    def _source(self, text: str) -> list[int]:
        *body, last = self._ids(text)
        if len(body) >= self.source_limit and not self._has_warned:
            logger.warning("this baseline reads only the first %d tokens", self.source_limit)
            self._has_warned = True
        return [*body[: self.source_limit - 1], last]

    def _target(self, points: Sequence[str]) -> list[int]:
        """Between the model's own opening and closing tokens."""
        *opening, closing = self._ids("")
        parts = (self._ids(f" {point}", add_special_tokens=False) for point in points)
        body = [token for part in parts for token in (self.separator, *part)][1:]
        return [*(opening + body)[: self._positions("decoder") - 1], closing]

    def _padded(self, rows: Sequence[list[int]], value: int) -> Tensor:
        return pad_sequence(list(map(torch.tensor, rows)), True, value).to(self.model.device)

    def _encode(self, topics: Sequence[Topic]) -> dict[str, Any]:
        """With fusion, each session is encoded on its own, and a topic's states are joined."""
        texts = [
            [" ".join(f"{turn.role}: {turn.text}" for turn in s.turns) for s in topic.sessions]
            for topic in topics
        ]
        parts = [list(map(self._source, t if self.fusion else [" ".join(t)])) for t in texts]
        rows = [row for topic in parts for row in topic]
        tokens = self._padded(rows, self.tokenizer.pad_token_id)
        mask = Packing(tokens.new_tensor(list(map(len, rows)))).mask
        inputs = {"input_ids": tokens, "attention_mask": mask.long()}
        if self.model.config.model_type == "led":  # its first token attends globally
            inputs["global_attention_mask"] = F.one_hot(tokens.new_zeros(len(rows)), mask.size(1))
        states = self.model.get_encoder()(**inputs).last_hidden_state
        joined = Packing(tokens.new_tensor([sum(map(len, topic)) for topic in parts]))
        memory: Any = joined.pad(states[mask])
        return {"encoder_outputs": BaseModelOutput(memory), "attention_mask": joined.mask.long()}

    def losses(self, topics: Sequence[Topic], smoothing: float) -> dict[str, Tensor]:
        labels = self._padded([self._target(topic.points or ()) for topic in topics], _IGNORED)
        previous = self.model.prepare_decoder_input_ids_from_labels(labels=labels)
        inputs = self._encode(topics) | {"decoder_input_ids": previous, "use_cache": False}
        targets = Packing((labels != _IGNORED).sum(1))
        scores = targets.unpad(self.model(**inputs).logits).float().log_softmax(-1)
        nll = F.nll_loss(scores, targets.unpad(labels), reduction="none")
        smoothed = (1 - smoothing) * nll - smoothing * scores.mean(-1) if smoothing else nll
        return {"generation": targets.mean(smoothed), "nll": targets.sum(nll)}

    def points(self, topics: Sequence[Topic], search: SearchOptions) -> list[list[str]]:
        def end_lists(history: Tensor, scores: Tensor) -> Tensor:
            opening = len(self._ids(""))  # the start token, and any that the model writes first
            if not search.repeat_points and history.size(1) > search.min_len:
                end_at_repeat(
                    scores, history[:, opening:], self.separator, self.tokenizer.eos_token_id
                )
            return scores

        beams = {"length_penalty": search.lenpen, "early_stopping": not search.no_early_stop}
        found = self.model.generate(
            **self._encode(topics),
            **(beams if search.beam > 1 else {}),
            logits_processor=[end_lists],
            do_sample=False,
            num_beams=search.beam,
            min_length=search.min_len + 1,
            max_length=min(search.max_len_b + 2, self._positions("decoder")),
            no_repeat_ngram_size=search.no_repeat_ngram_size,
        )
        runs = (groupby(row, self.separator.__eq__) for row in found.tolist())
        texts = (
            [self.tokenizer.decode(list(ids), skip_special_tokens=True) for _, ids in r]
            for r in runs
        )
        return [[text.strip() for text in points if text.strip()] for points in texts]
