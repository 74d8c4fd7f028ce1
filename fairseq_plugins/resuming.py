"""Which of our models `fairseq-train` is about to go on from, and whether it should."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dialkpg.errors import InputError
from dialkpg.files.shipped import model_path
from dialkpg.networks.bart import Bart
from dialkpg.networks.config import without_lora
from dialkpg.serialization.checkpoints import Metadata, read_checkpoint
from dialkpg.serialization.exports import load_model

_LAST = "checkpoint_last.pt"
_FREE_IN_FINE_TUNING = {
    "dropout",
    "session_encoding",
    "salience_feed",
    "new_parameter_lr",
    "pretrained model",
}
_REUSE = "preprocess with --reuse and the folder that it was trained on"


def check_compatible(saved: Metadata, task: str, tokenizer: Any, place: object) -> None:
    if saved.task != task:
        raise InputError(f"{place}: was trained for --task {saved.task}, not {task}")
    if saved.tokenizer.symbols() != tokenizer.symbols():
        raise InputError(f"{place}: was trained with another tokenizer; {_REUSE}")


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


def will_restore(cfg: Any, run: Metadata) -> bool:
    """Whether fairseq will load weights. Refuses to go on from another run by mistake."""
    path, fine_tuning = checkpoint_to_restore(cfg)
    if path is None:
        return False
    saved = read_checkpoint(path)[0]
    check_compatible(saved, run.task, run.tokenizer, path)
    _check_same_run(saved, run, path, fine_tuning)
    return True


def start_from_export(network: Bart, run: Metadata) -> None:
    """Take all weights of the exported folder that `--pretrained` names. Adapters start anew."""
    saved, trained = load_model(model_path(run.pretrained))
    check_compatible(saved, run.task, run.tokenizer, run.pretrained)
    run = replace(run, config=without_lora(run.config))
    _check_same_run(saved, run, Path(run.pretrained), fine_tuning=True)
    network.load_state_dict(trained.state_dict(), strict=False)


def _check_same_run(saved: Metadata, run: Metadata, path: Path, fine_tuning: bool) -> None:
    before, now = (asdict(d.config) | {"pretrained model": d.pretrained} for d in (saved, run))
    changed = [name for name in now if now[name] != before.get(name)]
    if fixed := [name for name in changed if name not in _FREE_IN_FINE_TUNING]:
        raise InputError(
            f"{path}: is a model with another {fixed[0]}; give the same options, "
            "or start afresh in a new --save-dir"
        )
    if not fine_tuning and (changed or saved.data != run.data):
        difference = f"with another {changed[0]}" if changed else "on other data"
        raise InputError(
            f"{path}: is from a run {difference}; use a new --save-dir, "
            "with --finetune-from-model to start from its weights"
        )
    if saved.topic_model_fingerprint != run.topic_model_fingerprint:
        raise InputError(f"{path}: learned the topics of another topic model; {_REUSE}")
