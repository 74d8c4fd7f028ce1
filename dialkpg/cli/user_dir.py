"""`dialkpg user-dir`."""

from argparse import Namespace
from pathlib import Path

import dialkpg
from dialkpg.cli import arguments


def _run(_: Namespace) -> None:
    print(Path(dialkpg.__file__).resolve().parent.with_name("fairseq_plugins"))


def register(commands: arguments.Commands) -> None:
    arguments.add_command(commands, "user-dir", _run, "the plugin's path, for fairseq's --user-dir")
