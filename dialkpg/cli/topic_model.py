"""`dialkpg topic-model`."""

from argparse import Namespace
from pathlib import Path

from dialkpg.cli import arguments
from dialkpg.cli.messages import printable
from dialkpg.errors import InputError
from dialkpg.files.shipped import model_path
from dialkpg.topic_model.report import find_report, format_report, format_words, read_report
lazy from dialkpg.serialization.checkpoints import read_checkpoint
lazy from dialkpg.serialization.exports import is_export, read_metadata


def _describe(source: str) -> str:
    path = model_path(source)
    if find_report(Path(source)) or not (path.is_file() or is_export(path)):
        return format_report(read_report(Path(source)))
    metadata = read_checkpoint(path)[0] if path.is_file() else read_metadata(path)
    if not metadata.topic_model:
        raise InputError(f"{source}: no topic model; only two-stage TIDSum models hold one")
    return format_words(metadata.topic_model.words)


def _run(args: Namespace) -> None:
    print(printable(_describe(args.source)))


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "topic-model", _run, "a topic model's top words and typical dialogues"
    )
    help_ = "a binarized tidsum folder; or a shipped model, checkpoint or exported folder"
    parser.add_argument("source", metavar="SOURCE", help=help_)
