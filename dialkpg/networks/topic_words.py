"""Which tokens are topic words: whole words of three letters or more that are not stop words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from dialkpg.text.stop_words import STOP_WORDS

_MIN_LETTERS = 3
_WORD_STARTS = ("Ġ", "▁")  # a leading space, in BART's tokenizer and in SentencePiece


def _is_topic_word(word: str) -> bool:
    is_name = word != word.lower()  # where the vocabulary keeps letter case
    return word.isalpha() and len(word) >= _MIN_LETTERS and not is_name and word not in STOP_WORDS


class TopicWords(nn.Module):
    eligible: Tensor  # [V]: the token can be a topic word
    continues: Tensor  # [V]: the token is a later piece of a word

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("eligible", torch.zeros(size, dtype=torch.bool))
        self.register_buffer("continues", torch.zeros(size, dtype=torch.bool))

    @classmethod
    def from_pieces(cls, pieces: Sequence[str]) -> TopicWords:
        """From a vocabulary that marks the first piece of a word, or later pieces with `##`."""
        if any(piece.startswith(_WORD_STARTS) and piece[1:].isalpha() for piece in pieces):
            words = [piece[1:] if piece.startswith(_WORD_STARTS) else "" for piece in pieces]
            continues = [
                not word and p[:1].isalpha() for word, p in zip(words, pieces, strict=True)
            ]
        else:
            words, continues = list(pieces), [piece.startswith("##") for piece in pieces]
        result = cls(len(pieces))
        result.eligible = torch.tensor(list(map(_is_topic_word, words)))
        result.continues = torch.tensor(continues)
        return result

    def mask(self, tokens: Tensor) -> Tensor:
        """Which of `tokens` `[N]` are topic words."""
        return self.eligible[tokens] & ~self.continues[tokens].roll(-1)
