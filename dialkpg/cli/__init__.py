"""The `dialkpg` command. Handlers import what they need, so that `--help` loads no torch."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

import dialkpg
from dialkpg.cli import (
    baseline,
    build,
    compare,
    corrections,
    export,
    generate,
    group,
    inspect,
    install_fairseq,
    score,
    sheets,
    topic_model,
    user_dir,
)
from dialkpg.cli.messages import one_line_errors, printed_log

_MODULES = (
    generate,
    corrections,
    group,
    build,
    baseline,
    score,
    compare,
    sheets,
    inspect,
    topic_model,
    export,
    install_fairseq,
    user_dir,
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dialkpg", description=dialkpg.__doc__)
    parser.add_argument("--version", action="version", version=dialkpg.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _MODULES:
        module.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    try:
        with one_line_errors(), printed_log():
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        raise SystemExit(130) from None
