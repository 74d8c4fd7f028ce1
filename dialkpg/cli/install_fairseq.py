"""`dialkpg install-fairseq`."""

from argparse import Namespace

from dialkpg.cli import arguments
lazy from dialkpg.installer.build import install_fairseq


def _run(_: Namespace) -> None:
    install_fairseq()


def register(commands: arguments.Commands) -> None:
    help_ = "build fairseq from its makers' source into this environment"
    arguments.add_command(commands, "install-fairseq", _run, help_)
