"""The real entry points, called in this process: importing fairseq anew takes seconds."""

import contextlib
import io
import json
import logging
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

ROOT = Path(__file__).parent.parent
USER_DIR = ROOT / "fairseq_plugins"
_ENTRY_POINTS = {
    "dialkpg": ("dialkpg.cli", "main"),
    "dialkpg-preprocess": ("fairseq_plugins.preprocess", "main"),
}


def run(command, *args):
    """The command's standard output, followed by its log."""
    default = (command.replace("fairseq-", "fairseq_cli."), "cli_main")
    module, function = _ENTRY_POINTS.get(command, default)
    entry = getattr(import_module(module), function)
    out, log = io.StringIO(), io.StringIO()
    root = logging.getLogger()
    with (
        mock.patch.object(sys, "argv", [command, *map(str, args)]),
        mock.patch.object(root, "handlers", [logging.StreamHandler(log)]),
        contextlib.redirect_stdout(out),
    ):
        root.setLevel(logging.INFO)
        entry()
    return out.getvalue() + log.getvalue()


def refusal(call, *args, **kwargs):
    """The one line with which a command exits 2."""
    err = io.StringIO()
    with contextlib.redirect_stderr(err), pytest.raises(SystemExit) as exit_:
        call(*args, **kwargs)
    assert exit_.value.code == 2
    [line] = err.getvalue().splitlines()
    return line


def task_of(data):
    return json.loads((data / "manifest.json").read_text())["task"]


def fairseq(command, data, *args):
    common = ["--user-dir", USER_DIR, "--task", task_of(data), "--cpu", "--log-format", "json"]
    return run(f"fairseq-{command}", data, *common, "--precision", "fp32", *args)


def preprocess(task, source, out, *flags, tokenizer=("--sentencepiece-size", 500)):
    """Binarize whichever of train, valid and test `source` has."""
    splits = [arg for file in source.glob("*.jsonl") for arg in (f"--{file.stem}", file)]
    run("dialkpg-preprocess", "--task", task, "--destdir", out, *splits, *tokenizer, *flags)
    return out


def train_log(data, save_dir, *flags, updates=2):
    from fairseq import checkpoint_utils

    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # fairseq's own global state
    method = task_of(data).replace("dialkpg", "msam")
    return fairseq(
        *("train", data, "--save-dir", save_dir, "--arch", f"{method}_tiny", "--criterion", method),
        *("--optimizer", "adam", "--lr", 3e-3, "--max-tokens", 1000, "--max-update", updates),
        *("--validate-interval", 1000, "--save-interval", 1000, "--no-epoch-checkpoints", *flags),
    )


def train(data, save_dir, *flags, updates=2):
    train_log(data, save_dir, *flags, updates=updates)
    return save_dir / "checkpoint_last.pt"


def generate(data, model, *flags):
    return fairseq("generate", data, "--path", model, "--max-len-b", 40, *flags)


def interactive(data, model, file, *flags):
    return fairseq("interactive", data, "--path", model, "--input", file, "--max-len-b", 40, *flags)


def lines(log, kind):
    """The last field of each line of one kind, in input order."""
    found = re.findall(rf"^{kind}-(\d+)\t(?:.*\t)?(.*)$", log, re.MULTILINE)
    return [text for _, text in sorted(found, key=lambda pair: int(pair[0]))]


def scores(log):
    found = re.findall(r"^D-(\d+)\t(.*)\t", log, re.MULTILINE)
    return [float(score) for _, score in sorted(found, key=lambda pair: int(pair[0]))]


def statistics(log, tag="valid"):
    """The last figures that fairseq logged under `tag`."""
    *_, last = re.findall(rf'\{{"(?:epoch": \d+, ")?{tag}_loss.*\}}', log)
    return {key.removeprefix(f"{tag}_"): float(value) for key, value in json.loads(last).items()}


_ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}


def process(*args, **options):
    """A command in a process of its own."""
    command = list(map(str, args))
    return subprocess.run(command, capture_output=True, text=True, env=_ENVIRONMENT, **options)


def start(*args, **options):
    """As `process`, without waiting for it."""
    return subprocess.Popen(list(map(str, args)), env=_ENVIRONMENT, **options)
