"""A BERT-family text encoder, frozen unless BertSum thaws it or an adapter is added."""

import json
from collections.abc import Iterator, Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from dialkpg.batching import batches
from dialkpg.errors import InputError
from dialkpg.files.hub import BERT_BASE, model_file
from dialkpg.networks.bart import Encoder
from dialkpg.networks.building import SkipInit
from dialkpg.networks.config import Dropout, Shape
from dialkpg.networks.packing import Packing
from dialkpg.networks.weights import read_hub_weights, rename_layers

_BATCH_TOKENS = 1024  # enough to fill the cores, few enough to stay in cache

_LAYER_NAMES = {
    "attention.into": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "attention.back": ["attention.output.dense"],
    "attention.norm": ["attention.output.LayerNorm"],
    "feed_forward.into": ["intermediate.dense"],
    "feed_forward.back": ["output.dense"],
    "feed_forward.norm": ["output.LayerNorm"],
}


def batches_by_length(sizes: Sequence[int]) -> Iterator[list[int]]:
    """The indices of `sizes`, in batches of about equal lengths."""
    return batches(sorted(range(len(sizes)), key=sizes.__getitem__), sizes, _BATCH_TOKENS)


def _rename(
    theirs: dict[str, Tensor], prefix: str, layers: int, first_position: int
) -> dict[str, Tensor]:
    """Hugging Face BERT weights under our names."""
    theirs = {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): weight
        for name, weight in theirs.items()
    }
    first_segment, second_segment = theirs["embeddings.token_type_embeddings.weight"][[0, -1]]
    positions = theirs["embeddings.position_embeddings.weight"][first_position:]
    ours = {
        "second_segment": second_segment - first_segment,
        "embedding.weight": theirs["embeddings.word_embeddings.weight"],
        "encoder.positions.weight": positions + first_segment,
    }
    for kind in ("weight", "bias"):
        ours[f"encoder.norm.{kind}"] = theirs[f"embeddings.LayerNorm.{kind}"]
    return ours | rename_layers(theirs, "encoder", "encoder.layer", _LAYER_NAMES, layers)


class Bert(nn.Module):
    """A pretrained model of type `bert`, by hub name or folder, with its tokenizer."""

    model_type, title, example = "bert", "BERT", BERT_BASE
    first_position = 0  # the row of the table of positions that a first token takes

    def __init__(self, name: str, dropout: Dropout | None = None) -> None:
        super().__init__()
        config = json.loads(model_file(name, "config.json").read_bytes())
        if (config.get("model_type"), config.get("hidden_act")) != (self.model_type, "gelu"):
            raise InputError(f"{name}: not a {self.title} model; try {self.example}")
        self.shape = Shape(
            config["hidden_size"],
            config["num_hidden_layers"],
            config["num_attention_heads"],
            config["intermediate_size"],
            config["max_position_embeddings"] - self.first_position,
            config["layer_norm_eps"],
        )
        self.tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # a typed "[SEP]" is text
        with SkipInit():
            self.embedding = nn.Embedding(config["vocab_size"], self.shape.width)
            self.encoder = Encoder(self.shape, dropout or Dropout())
            self.second_segment = nn.Parameter(torch.empty(self.shape.width))  # less the first
        theirs, prefix = read_hub_weights(name), f"{self.model_type}."
        ours = _rename(theirs, prefix, self.shape.layers, self.first_position)
        self.load_state_dict(ours, assign=True)
        self.float().requires_grad_(False).eval()

    def windows(self, text: str) -> list[list[int]]:
        """`[CLS] tokens [SEP]`, as many times as it takes to hold all of `text`."""
        first, *body, last = self.tokenizer.encode(text).ids
        room = self.shape.positions - 2
        return [[first, *body[i : i + room], last] for i in range(0, max(len(body), 1), room)]

    @torch.no_grad()
    def forward(self, windows: Sequence[Sequence[int]]) -> list[Tensor]:
        """Each window's `[T, D]` states, on the CPU."""
        device = self.embedding.weight.device
        sizes = [len(window) for window in windows]
        states: dict[int, Tensor] = {}
        for batch in batches_by_length(sizes):
            lengths = [sizes[i] for i in batch]
            tokens = torch.tensor([token for i in batch for token in windows[i]], device=device)
            packing = Packing(torch.tensor(lengths, device=device))
            encoded = self.encoder(self.embedding(tokens), packing)
            states.update(zip(batch, encoded.cpu().split(lengths), strict=True))
        return [states[i] for i in range(len(windows))]


class Roberta(Bert):
    """The same layers. Positions are counted from after the padding token's index."""

    model_type, title, example = "roberta", "RoBERTa", "FacebookAI/roberta-base"
    first_position = 2
