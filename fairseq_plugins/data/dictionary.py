"""A fairseq dictionary that speaks real text, so that no `--bpe` flag is needed."""

from collections.abc import Mapping
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from dialkpg.text.point_lists import join_points
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.tokenization.vocabulary import EOS, MARKERS


class TextDictionary(Dictionary):
    tokenizer: Tokenizer

    @classmethod
    def count_pieces(cls, tokenizer: Tokenizer, counts: Mapping[int, int]) -> TextDictionary:
        dictionary = cls()
        for index, symbol in enumerate(tokenizer.symbols()):
            dictionary.add_symbol(symbol, counts.get(index, 0))
        return dictionary

    @classmethod
    def open(cls, path: str, tokenizer: Tokenizer) -> TextDictionary:
        dictionary: TextDictionary = cls.load(path)
        dictionary.tokenizer = tokenizer
        return dictionary

    def string(self, tensor: Tensor, *_args: Any, **_kwargs: Any) -> str:
        """A target or hypothesis on one line, with ` <point> ` between its points."""
        return join_points(self.tokenizer.decode_parts(tensor.tolist(), "point"))

    def encode_line(self, line: str, append_eos: bool = True, **_kwargs: Any) -> Tensor:
        """Plain text, such as a constraint of `fairseq-interactive`."""
        return torch.IntTensor(self.tokenizer.encode(line) + [EOS] * append_eos)


class SourceDictionary(TextDictionary):
    def string(self, tensor: Tensor, *_args: Any, **_kwargs: Any) -> str:
        """A source on one line, with its markers."""
        ids, vocabulary = tensor.tolist(), self.tokenizer.vocabulary
        parts, start = [], 0
        for end, token in enumerate(ids):
            if token >= vocabulary.pieces:
                parts += [self.tokenizer.decode(ids[start:end]), MARKERS[token - vocabulary.pieces]]
                start = end
        return " ".join(filter(None, [*parts, self.tokenizer.decode(ids[start:])]))
