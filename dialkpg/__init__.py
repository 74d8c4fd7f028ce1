"""Turn conversations into knowledge points (MSAM) and summaries (TIDSum)."""

from functools import cache
lazy from pathlib import Path

from dialkpg.errors import InputError
from dialkpg.files.hub import MINILM
lazy from dialkpg.networks.precision import PRECISIONS
lazy from dialkpg.networks.sentence_encoder import SentenceEncoder
lazy from dialkpg.pipeline.inference import Generator
lazy from dialkpg.pipeline.model import Model
lazy from dialkpg.serialization.tasks import Task

__version__ = "0.1.0"
__all__ = ["EXTRACTIVE", "InputError", "__version__", "load"]

EXTRACTIVE = "extractive"


def load(
    name_or_path: str | Path | None = None,
    precision: str = "auto",
    device: str | None = None,
    encoder: str = MINILM,
) -> Model:
    """`points`, `summary`, `extractive`, a checkpoint or an exported folder.

    fairseq is not required. Without a name, each method loads its own shipped model on first use.
    `precision` is `auto`, `fp32` or `bf16`. Without a `device`, CUDA is used where there is one.
    `encoder` is the sentence encoder that groups sessions and merges duplicates.
    """
    if precision not in PRECISIONS:
        raise InputError(f"precision '{precision}' is not one of {', '.join(PRECISIONS)}")
    loaded = cache(lambda name: Generator.load(name, precision, device))

    def generator(task: Task) -> Generator | None:
        if name_or_path == EXTRACTIVE:
            return None
        return loaded(task.shipped if name_or_path is None else name_or_path)

    if name_or_path not in (None, EXTRACTIVE):
        loaded(name_or_path)
    return Model(generator, SentenceEncoder(encoder, precision, device))
