"""Files of a pretrained model, from a local folder or the Hugging Face hub."""

from __future__ import annotations

from pathlib import Path

from dialkpg.errors import InputError


def model_file(model: str, name: str) -> Path:
    """The file `name` of `model`. The hub is asked only for what is not cached yet."""
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise InputError(f"{model}: the folder has no {name}")
        return Path(model) / name

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"{model}: not a local folder, and the Hugging Face hub gave no {name} ({cause})"
        ) from error
