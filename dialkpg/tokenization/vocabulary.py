"""Token ids with a fixed meaning."""

from dataclasses import dataclass

BOS, PAD, EOS, UNK = range(4)  # the same in BART and in fairseq
MARKERS = ("<session>", "<utterance>", "<seeker>", "<responder>", "<point>")


@dataclass(frozen=True)
class Vocabulary:
    """A tokenizer's pieces, followed by our markers. No text encodes to a marker."""

    pieces: int

    def __len__(self) -> int:
        return self.pieces + len(MARKERS)

    def marker(self, name: str) -> int:
        return self.pieces + MARKERS.index(f"<{name}>")
