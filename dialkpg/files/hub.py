"""Files of a pretrained model, from a local folder or the Hugging Face hub."""

import logging
from contextlib import suppress
from functools import cache
from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache
lazy from huggingface_hub.errors import EntryNotFoundError

from dialkpg.errors import InputError

logger = logging.getLogger(__name__)

BART_BASE = "facebook/bart-base"
BERT_BASE = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@cache
def _announce(model: str) -> None:
    logger.warning("downloading %s from Hugging Face, once; none of your text is sent", model)
    # The hub would list each failed attempt.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def model_file(model: str, *names: str) -> Path:
    """The first of these files that `model` has. The hub is asked only if none is cached."""
    if Path(model).is_dir():
        for path in (Path(model) / name for name in names):
            if path.is_file():
                return path
        raise InputError(f"{model}: the folder has no {names[0]}")

    try:
        for name in names:
            if isinstance(cached := try_to_load_from_cache(model, name), str):
                return Path(cached)
        _announce(model)
        for name in names[:-1]:
            with suppress(EntryNotFoundError):
                return Path(hf_hub_download(model, name))
        return Path(hf_hub_download(model, names[-1]))
    except (OSError, ValueError, EntryNotFoundError) as error:
        cause = str(error).strip().splitlines()[0].partition(". ")[0]
        raise InputError(
            f"{model}: not a local folder, and the Hugging Face hub gave no {names[0]} ({cause}); "
            "check the name, connect once, or name a folder that holds the model"
        ) from error
