"""Fields of fairseq's config dataclasses, which become command-line flags."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

from dialkpg.errors import InputError


def option(default: Any, help_: str, choices: Sequence[str] = ()) -> Any:
    """A flag. Choices are plain strings: fairseq's enums load as strings and do not pickle."""
    listed = f": {', '.join(choices)}" if choices else ""
    return field(default=default, metadata={"help": f"{help_}{listed} (default: {default})"})


def inherited_option(default: Any, help_: str, choices: Sequence[str] = ()) -> Any:
    """A flag that, left out, is as in the model that is loaded, resumed or trained onward.

    `ConversationModel.setting` reads it. `default` is for a run from BART.
    """
    text = option(f"a stored model's, or else {default}", help_, choices).metadata["help"]
    return field(default=None, metadata={"help": text, "default": default, "choices": choices})


def chosen(cfg: Any, name: str, choices: Sequence[str]) -> str:
    """The value of a flag that has choices."""
    if (value := getattr(cfg, name)) not in choices:
        raise InputError(f"--{name.replace('_', '-')} '{value}' is not one of {', '.join(choices)}")
    return str(value)
