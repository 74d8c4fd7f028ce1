"""How a Sentence-Transformers model makes one vector of a text, read from its own files."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from dialkpg.errors import InputError
from dialkpg.files.hub import MINILM, MissingFileError, UnreachableError, model_json

logger = logging.getLogger(__name__)

# From `[T, D]` to `[D]`. The result is normalized, so sums serve as means.
POOLERS: Mapping[str, Callable[[Tensor], Tensor]] = frozendict(
    mean=lambda states: states.sum(0),
    mean_sqrt_len_tokens=lambda states: states.sum(0),
    cls=lambda states: states[0],
    max=lambda states: states.amax(0),
    lasttoken=lambda states: states[-1],
)
_FLAGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
_MODULES = ("Transformer", "Pooling", "Normalize")


@dataclass(frozen=True)
class Pooling:
    """The defaults are what Sentence-Transformers gives a plain BERT."""

    mode: str = "mean"
    max_tokens: int | None = None
    lower_case: bool = False


def _mode(name: str, config: Mapping[str, Any]) -> str:
    """Older files have a flag for each mode, and newer ones name it."""
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True]
    flagged = [_FLAGS.get(flag, flag) for flag in flags if f"pooling_mode_{flag}" in config]
    named = config.get("pooling_mode") or flagged
    mode = named if isinstance(named, str) else "+".join(named) or "mean"
    if mode not in POOLERS:
        raise InputError(f"{name}: pools by {mode}; an encoder must pool by mean, cls or max")
    return mode


def _optional[Kind: (dict[str, Any], list[Any])](name: str, file: str, kind: type[Kind]) -> Kind:
    try:
        return model_json(name, file, kind)
    except MissingFileError:
        pass
    except UnreachableError:
        logger.warning("%s: could not get its %s, so the defaults are used", name, file)
    return kind()


def read_pooling(name: str) -> Pooling:
    # Known, so that an offline cache needs no more files. Its windows take all 512 positions.
    if name == MINILM or not (modules := _optional(name, "modules.json", list)):
        return Pooling()
    try:
        folders = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    except AttributeError, KeyError, TypeError:
        raise InputError(f"{name}: its modules.json lacks a module's type or path") from None
    for module in folders:
        if module not in _MODULES:
            raise InputError(f"{name}: has a {module} module; an encoder must be a pooled BERT")
    pooling = model_json(name, f"{folders.get('Pooling', '1_Pooling')}/config.json", dict)
    text = _optional(name, "sentence_bert_config.json", dict)
    return Pooling(
        _mode(name, pooling), text.get("max_seq_length"), bool(text.get("do_lower_case"))
    )
