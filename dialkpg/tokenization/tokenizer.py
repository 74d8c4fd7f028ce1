"""Text to token ids and back, with BART's tokenizer or a trained SentencePiece model."""

import io
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import tokenizers
from tokenizers import decoders, models, pre_tokenizers
lazy import sentencepiece

from dialkpg.errors import InputError
from dialkpg.files.hub import damaged, model_file
from dialkpg.tokenization.vocabulary import BOS, EOS, MARKERS, PAD, UNK, Vocabulary

_SPECIAL = {BOS: "<s>", PAD: "<pad>", EOS: "</s>", UNK: "<unk>"}


def pieces_of(backend: tokenizers.Tokenizer) -> list[str]:
    """A tokenizer's pieces, by id."""
    return [backend.id_to_token(i) or "" for i in range(backend.get_vocab_size())]


class Tokenizer:
    """Both kinds are stored in the `tokenizers` library's format, so they share all code."""

    def __init__(self, definition: str) -> None:
        self.definition = definition
        self._backend = tokenizers.Tokenizer.from_str(definition)
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = True  # a typed "</s>" is text
        self.is_sentencepiece = isinstance(self._backend.model, models.Unigram)
        self.vocabulary = Vocabulary(self._backend.get_vocab_size())

    @classmethod
    def read(cls, path: Path) -> Tokenizer:
        definition = path.read_bytes()
        try:
            return cls(definition.decode())
        except Exception as error:  # `tokenizers` raises no narrower kind
            raise damaged(path, error) from None

    @classmethod
    def pretrained(cls, model: str) -> Tokenizer:
        """The tokenizer of a BART model, by hub name or folder."""
        tokenizer = cls.read(model_file(model, "tokenizer.json"))
        if any(tokenizer._backend.id_to_token(i) != piece for i, piece in _SPECIAL.items()):
            raise InputError(f"{model}: not a BART tokenizer")
        return tokenizer

    @classmethod
    def train(cls, texts: Iterable[str], size: int) -> Tokenizer:
        """A SentencePiece unigram model of at most `size` pieces, with bytes for unseen letters."""
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=filter(None, texts),
                model_writer=model,
                vocab_size=size,
                hard_vocab_limit=False,
                byte_fallback=True,
                normalization_rule_name="identity",
                bos_id=BOS,
                pad_id=PAD,
                eos_id=EOS,
                unk_id=UNK,
                minloglevel=2,
            )
        except RuntimeError as error:
            raise InputError(
                f"cannot train {size} SentencePiece pieces; 260 go to bytes and special tokens, "
                f"and each letter needs one ({str(error).rpartition('] ')[2].split('. ')[0]})"
            ) from None
        trained = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        scored = [(trained.id_to_piece(i), trained.get_score(i)) for i in range(len(trained))]
        backend = tokenizers.Tokenizer(models.Unigram(scored, UNK, byte_fallback=True))
        # With "<" cut off, typed text can never match "</s>" or a byte piece such as "<0x41>".
        backend.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Metaspace(prepend_scheme="never"),
                pre_tokenizers.Split("<", "isolated"),
            ]
        )
        backend.decoder = decoders.Sequence(
            [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        )
        return cls(backend.to_str())

    def encode(self, text: str) -> list[int]:
        return self.encode_with_spans(text)[0]

    def encode_as_is(self, text: str) -> list[int]:
        """Without the space in front, as Transformers encodes."""
        return list(self._backend.encode(text, add_special_tokens=False).ids)

    def encode_with_spans(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Ids, and each one's range of characters in `text`.

        A space goes in front, so that a word has the same ids wherever it stands and can be copied.
        """
        encoding = self._backend.encode(f" {text}" if text else "", add_special_tokens=False)
        return encoding.ids, [(max(start - 1, 0), end - 1) for start, end in encoding.offsets]

    def decode(self, ids: Iterable[int]) -> str:
        """One line of text, without special tokens and markers."""
        kept = [i for i in ids if UNK < i < self.vocabulary.pieces]
        return " ".join(self._backend.decode(kept).split())

    def decode_parts(self, ids: Iterable[int], marker: str) -> list[str]:
        """The texts that stand between the markers of one kind; blank ones are left out."""
        separator = self.vocabulary.marker(marker)
        parts = (self.decode(run) for _, run in groupby(ids, separator.__eq__))
        return list(filter(None, parts))

    def symbols(self) -> Sequence[str]:
        """Every id's name."""
        return [*pieces_of(self._backend), *MARKERS]
