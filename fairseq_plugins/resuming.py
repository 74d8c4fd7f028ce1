"""Which of our models `fairseq-train` is about to go on from, and whether it should."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from dialkpg.errors import InputError
from dialkpg.serialization.checkpoints import Metadata, read_checkpoint

_LAST = "checkpoint_last.pt"
REUSE = "preprocess with --reuse and the folder that it was trained on"


def check_compatible(saved: Metadata, task: str, tokenizer: Any, place: object) -> None:
    if saved.task != task:
        raise InputError(f"{place}: was trained for --task {saved.task}, not {task}")
    if saved.tokenizer.symbols() != tokenizer.symbols():
        raise InputError(f"{place}: was trained with another tokenizer; {REUSE}")


def checkpoint_to_restore(cfg: Any) -> tuple[Path | None, bool]:
    """The file that fairseq will load, and whether that is to start a new run from its weights."""
    named = cfg.restore_file != _LAST
    path = Path(cfg.restore_file) if named else Path(cfg.save_dir, _LAST)
    path = Path(str(path).replace(".pt", f"{cfg.checkpoint_suffix}.pt"))
    if path.is_file():
        return path, named and cfg.reset_optimizer
    if named:
        raise InputError(f"--restore-file {cfg.restore_file}: no such file")
    first = cfg.continue_once or cfg.finetune_from_model
    return Path(first) if first else None, not cfg.continue_once


def check_same_run(run: Metadata, path: Path) -> None:
    """Refuses to go on from another run's checkpoint by mistake."""
    saved = read_checkpoint(path)[0]
    check_compatible(saved, run.task, run.tokenizer, path)
    before, now = (asdict(d.config) | {"pretrained model": d.pretrained} for d in (saved, run))
    changed = [name for name in now if now[name] != before.get(name)]
    if changed or saved.data != run.data:
        difference = f"with another {changed[0]}" if changed else "on other data"
        raise InputError(
            f"{path}: is from a run {difference}; use a new --save-dir, "
            "with --finetune-from-model to start from its weights"
        )
    if saved.topic_model_fingerprint != run.topic_model_fingerprint:
        raise InputError(f"{path}: learned the topics of another topic model; {REUSE}")
