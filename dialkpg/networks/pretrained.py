"""BART weights from Hugging Face's format or a fairseq `model.pt`, and back to the former."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.files.hub import model_json
from dialkpg.networks.bart import Bart
from dialkpg.networks.config import Shape
from dialkpg.networks.weights import read_hub_weights, read_torch_file, rename_layers
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.tokenization.vocabulary import BOS, EOS

# Hugging Face kept fairseq's names, under a "model." prefix.
_ENCODER_LAYER = {
    "attention.into": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attention.back": ["self_attn.out_proj"],
    "attention.norm": ["self_attn_layer_norm"],
    "feed_forward.into": ["fc1"],
    "feed_forward.back": ["fc2"],
    "feed_forward.norm": ["final_layer_norm"],
}
_DECODER_LAYER = {
    **_ENCODER_LAYER,
    "cross_attention.into": ["encoder_attn.q_proj"],
    "cross_attention.back": ["encoder_attn.out_proj"],
    "cross_attention.norm": ["encoder_attn_layer_norm"],
    "source_key": ["encoder_attn.k_proj"],
    "source_value": ["encoder_attn.v_proj"],
}
_STACKS = {"encoder": _ENCODER_LAYER, "decoder": _DECODER_LAYER}
# A file of tied weights keeps any one of these.
_TABLES = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
_OUTPUT_LAYERS = ("lm_head.weight", "decoder.output_projection.weight", "decoder.embed_out")
_FINAL_NORMS = ("encoder.layer_norm.weight", "decoder.layer_norm.weight")
_POSITION_OFFSET = 2  # BART never uses the first two rows of its position tables
# One vocabulary has tables of 50,264 (bart-large-cnn) to 51,201 rows (fairseq's bart.base).
_MIN_SIZE_RATIO = 0.95


def _require(name: str, config: Mapping[str, Any], expected: Mapping[str, object]) -> None:
    for key, value in expected.items():
        if config.get(key, value) != value:
            raise InputError(f"{name}: {key} is {config[key]}, but this arch needs {value}")


def _read(name: str, shape: Shape) -> tuple[Mapping[str, Any], dict[str, Tensor]]:
    """The model's settings and weights."""
    if Path(name).is_file():
        state = read_torch_file(name)
        config, weights = getattr(state.get("args"), "__dict__", {}), state.get("model", {})
    else:
        config = model_json(name, "config.json", dict)
        expected = {
            "model_type": "bart",
            "activation_function": "gelu",
            "scale_embedding": False,
            "encoder_attention_heads": shape.heads,
        }
        _require(name, config, expected)
        weights = read_hub_weights(name)
    return config, {key.removeprefix("model."): weight for key, weight in weights.items()}


def _require_plain(
    name: str, config: Mapping[str, Any], theirs: Mapping[str, Tensor], shape: Shape
) -> None:
    """Refuse a BART with parts that ours lacks: without them it would be another model."""
    _require(name, config, {f"{stack}_attention_heads": shape.heads for stack in _STACKS})
    _require(name, config, {"decoder_ffn_dim": shape.inner_width})
    tables = [theirs[key] for key in (*_TABLES, *_OUTPUT_LAYERS) if key in theirs]
    bias = theirs.get("final_logits_bias")
    parts = {
        "a final_logits_bias that is not zero": bias is not None and bias.any(),
        "untied embeddings": not all(torch.equal(tables[0], table) for table in tables[1:]),
        "a layer norm after its last layer": any(key in theirs for key in _FINAL_NORMS),
    }
    for part in filter(parts.__getitem__, parts):
        raise InputError(f"{name}: has {part}, which this arch lacks; start from another BART")


def _stacks(theirs: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    ours: dict[str, Tensor] = {}
    for stack, names in _STACKS.items():
        if f"{stack}.layers.{layers}.fc1.weight" in theirs:
            raise KeyError(f"more than {layers} layers")
        ours |= rename_layers(theirs, stack, f"{stack}.layers", names, layers)
        positions = theirs[f"{stack}.embed_positions.weight"]
        ours[f"{stack}.positions.weight"] = positions[_POSITION_OFFSET:]
        for kind in ("weight", "bias"):
            ours[f"{stack}.norm.{kind}"] = theirs[f"{stack}.layernorm_embedding.{kind}"]
    return ours


def _embedding(table: Tensor, tokenizer: Tokenizer) -> Tensor:
    """Their rows for our pieces. Each marker starts as the mean of tokens with a like job."""
    vocabulary = tokenizer.vocabulary
    ours = table.new_zeros(len(vocabulary), table.size(1))
    shared = min(vocabulary.pieces, len(table))
    ours[:shared] = table[:shared]
    alike = {
        "session": [BOS],
        "utterance": tokenizer.encode("|"),
        "seeker": tokenizer.encode("Q"),
        "responder": tokenizer.encode("A"),
        "point": [*tokenizer.encode("a.")[-1:], *tokenizer.encode("a;")[-1:], EOS],
    }
    for marker, tokens in alike.items():
        ours[vocabulary.marker(marker)] = ours[tokens].mean(0)
    return ours


def pretrained_weights(
    name: str, shape: Shape, tokenizer: Tokenizer, strict: bool = False
) -> dict[str, Tensor]:
    """The backbone's weights, from a hub name, a folder or a fairseq `model.pt`.

    Unless `strict`, parts that our BART lacks are left out, as a stored adapter was trained.
    """
    config, theirs = _read(name, shape)
    with suppress(KeyError):
        table = theirs[next(filter(theirs.__contains__, _TABLES), _TABLES[0])]
        fewer, more = sorted([tokenizer.vocabulary.pieces, len(table)])
        if tokenizer.is_sentencepiece or fewer < _MIN_SIZE_RATIO * more:
            raise InputError(
                f"{name}: has another vocabulary than the data folder; preprocess with "
                "BART's tokenizer, or train from random weights with --pretrained none"
            )
        ours = _stacks(theirs, shape.layers) | {"embedding.weight": _embedding(table, tokenizer)}
        sizes = {
            "encoder.layers.0.feed_forward.into.weight": (shape.inner_width, shape.width),
            "encoder.positions.weight": (shape.positions, shape.width),
        }
        if all(ours[key].shape == size for key, size in sizes.items()):
            if strict:
                _require_plain(name, config, theirs, shape)
            return ours
    raise InputError(
        f"{name}: not a BART with {shape.layers} layers of width {shape.width}; "
        "choose the arch of its size"
    )


def load_pretrained(bart: Bart, name: str, tokenizer: Tokenizer) -> None:
    """Fill the backbone of `bart`. The methods' own parts stay as they are."""
    weights = pretrained_weights(name, bart.config.shape, tokenizer, strict=True)
    bart.load_state_dict(weights, strict=False)


def transformers_weights(bart: Bart) -> dict[str, Tensor]:
    """The backbone's weights, by the names of `BartForConditionalGeneration`."""
    ours = bart.state_dict()
    theirs = {_TABLES[0]: ours["embedding.weight"]}
    for (stack, names), kind in product(_STACKS.items(), ("weight", "bias")):
        positions = F.pad(ours[f"{stack}.positions.weight"], (0, 0, _POSITION_OFFSET, 0))
        theirs[f"{stack}.embed_positions.weight"] = positions
        theirs[f"{stack}.layernorm_embedding.{kind}"] = ours[f"{stack}.norm.{kind}"]
        for i, (name, parts) in product(range(bart.config.shape.layers), names.items()):
            pieces = ours[f"{stack}.layers.{i}.{name}.{kind}"].chunk(len(parts))
            for part, piece in zip(parts, pieces, strict=True):
                theirs[f"{stack}.layers.{i}.{part}.{kind}"] = piece.clone()
    bias = ours["embedding.weight"].new_zeros(1, len(bart.config.vocabulary))
    return {f"model.{name}": weight for name, weight in theirs.items()} | {
        "final_logits_bias": bias
    }
