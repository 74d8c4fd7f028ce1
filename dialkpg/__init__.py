"""Turn conversations into knowledge points (MSAM) and summaries (TIDSum)."""

from functools import cache
from threading import Lock
lazy from pathlib import Path

from dialkpg.errors import InputError
from dialkpg.files.hub import MINILM
lazy from dialkpg.knowledge.checker import Checker
lazy from dialkpg.knowledge.masking import Masker
lazy from dialkpg.networks.precision import PRECISIONS
lazy from dialkpg.networks.sentence_encoder import SentenceEncoder
lazy from dialkpg.pipeline.inference import Generator
lazy from dialkpg.pipeline.model import Model
lazy from dialkpg.serialization.tasks import POINTS, Task

__version__ = "0.1.0"
__all__ = ["EXTRACTIVE", "InputError", "__version__", "load"]

EXTRACTIVE = "extractive"


def load(
    name_or_path: str | Path | None = None,
    precision: str = "auto",
    device: str | None = None,
    encoder: str = MINILM,
) -> Model:
    """A shipped model, `extractive`, a checkpoint or an exported folder.

    fairseq is not required. Without a name, each method loads its own shipped model on first use.
    `precision` is `auto`, `fp32` or `bf16`. Without a `device`, CUDA is used where there is one.
    `encoder` is the sentence encoder that groups sessions and merges duplicates.
    """
    if precision not in PRECISIONS:
        raise InputError(f"precision '{precision}' is not one of {', '.join(PRECISIONS)}")
    loaded, lock = cache(lambda name: Generator.load(name, precision, device)), Lock()
    is_extractive = name_or_path == EXTRACTIVE

    def generator(task: Task) -> Generator | None:
        if is_extractive and task is not POINTS:
            return None
        with lock:  # threads that make their first call together load it once
            return loaded(task.shipped if name_or_path in (None, EXTRACTIVE) else name_or_path)

    if name_or_path not in (None, EXTRACTIVE):
        loaded(name_or_path)
    sentences = SentenceEncoder(encoder, precision, device)
    checker, masker = Checker(precision, device), Masker(precision, device)
    return Model(generator, sentences, checker, masker, is_extractive)
