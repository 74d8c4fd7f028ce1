"""`dialkpg export`."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from dialkpg.cli import arguments
from dialkpg.errors import InputError
from dialkpg.files.shipped import model_path
lazy from dialkpg.serialization.exports import export
lazy from dialkpg.serialization.transformers import export_backbone


def _run(args: Namespace) -> None:
    if args.format == "dialkpg":
        export(args.model, args.out, args.adapter, args.half)
    elif args.adapter or args.half:
        raise InputError("--adapter and --half go only with --format dialkpg")
    elif len(args.model) == 1:
        export_backbone(args.model[0], args.out)
    else:
        with TemporaryDirectory() as folder:
            export(args.model, mean := Path(folder, "mean"), adapter=False, half=False)
            export_backbone(mean, args.out)


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(commands, "export", _run, "a model as a safetensors folder")
    parser.add_argument(
        "model",
        nargs="+",
        type=model_path,
        metavar="MODEL",
        help="a shipped model, checkpoint or exported folder; several are averaged",
    )
    parser.add_argument("out", type=Path, metavar="OUT", help="the folder to write")
    parser.add_argument(
        "--format",
        choices=("dialkpg", "transformers"),
        default="dialkpg",
        help="transformers holds the BART backbone alone (default: dialkpg)",
    )
    parser.add_argument(
        "--adapter", action="store_true", help="only what --lora-rank trained, not its base model"
    )
    parser.add_argument("--half", action="store_true", help="store the weights in fp16")
