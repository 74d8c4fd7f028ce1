"""`dialkpg topic-model`."""

from argparse import Namespace
from pathlib import Path

from dialkpg.cli import arguments
from dialkpg.topic_model.report import format_report, read_report


def _run(args: Namespace) -> None:
    print(format_report(read_report(args.dir)))


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "topic-model", _run, "a topic model's top words and typical dialogues"
    )
    parser.add_argument("dir", type=Path, metavar="DIR", help="a binarized tidsum folder")
