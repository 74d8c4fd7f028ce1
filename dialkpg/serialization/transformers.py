"""A model's BART backbone and tokenizer, as a folder that Transformers loads."""

from pathlib import Path
from typing import Any

import tokenizers

from dialkpg.files.writing import atomic_folder, write_json
from dialkpg.networks.config import BartConfig
from dialkpg.networks.pretrained import transformers_weights
from dialkpg.networks.weights import write_safetensors
from dialkpg.search import SearchOptions
from dialkpg.serialization.exports import load_model
from dialkpg.serialization.tasks import TASKS
from dialkpg.tokenization.vocabulary import BOS, EOS, MARKERS, PAD

_GENERATION = "generation_config.json"
_SOURCE = "exported_by_dialkpg.json"  # tells our folder from one that must not be replaced
_TOKENS = {
    "bos_token_id": BOS,
    "pad_token_id": PAD,
    "eos_token_id": EOS,
    "decoder_start_token_id": EOS,
}
_TOKENIZER = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "clean_up_tokenization_spaces": False,
    "model_input_names": ["input_ids", "attention_mask"],
    **{"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"},
}


def _config(config: BartConfig) -> dict[str, Any]:
    shape, dropout = config.shape, config.dropout
    sizes = {"layers": shape.layers, "attention_heads": shape.heads, "ffn_dim": shape.inner_width}
    return {
        "model_type": "bart",
        "architectures": ["BartForConditionalGeneration"],
        "vocab_size": len(config.vocabulary),
        "d_model": shape.width,
        "max_position_embeddings": shape.positions,
        **{f"{stack}_{k}": v for stack in ("encoder", "decoder") for k, v in sizes.items()},
        "activation_function": "gelu",
        "scale_embedding": False,
        "normalize_before": False,  # CTranslate2's converter asks for it
        "dropout": dropout.residual,
        "attention_dropout": dropout.attention,
        "activation_dropout": dropout.activation,
        **_TOKENS,
    }


def _generation(search: SearchOptions) -> dict[str, Any]:
    """Transformers' lengths count the opening `</s> <s>`, and its maximum the closing `</s>`."""
    return _TOKENS | {
        "forced_bos_token_id": BOS,
        "num_beams": search.beam,
        "forced_eos_token_id": EOS,
        "suppress_tokens": [PAD],
        "min_length": search.min_len + 2,
        "max_length": search.max_len_b + 3,
        "length_penalty": search.lenpen,
        "early_stopping": not search.no_early_stop,
        "no_repeat_ngram_size": search.no_repeat_ngram_size,
    }


def export_backbone(path: Path, out: Path) -> None:
    metadata, network = load_model(path)
    tokenizer = tokenizers.Tokenizer.from_str(metadata.tokenizer.definition)
    # Not special, so that `skip_special_tokens` keeps the marker between points
    tokenizer.add_tokens([tokenizers.AddedToken(marker, normalized=False) for marker in MARKERS])
    settings = {
        "config.json": _config(metadata.config),
        _GENERATION: _generation(TASKS[metadata.task].search),
        "tokenizer_config.json": _TOKENIZER | {"model_max_length": metadata.config.shape.positions},
        _SOURCE: {"task": metadata.task, "pretrained": metadata.pretrained},
    }
    own = "|".join([*settings, "tokenizer.json", "model.safetensors"])
    with atomic_folder(out, _SOURCE, own) as folder:
        write_safetensors(folder / "model.safetensors", transformers_weights(network))
        (folder / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
        for name, values in settings.items():
            write_json(folder / name, values)
