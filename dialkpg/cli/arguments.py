"""Arguments that several commands take, and what they mean."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from dialkpg.cli.output import FORMATS
from dialkpg.files.hub import MINILM
from dialkpg.readers import Row, read_rows
from dialkpg.readers.columns import FIELDS

Commands = Any  # what `ArgumentParser.add_subparsers` returns, whose type is private


def add_command(
    commands: Commands, name: str, run: Callable[[Namespace], None], help_: str
) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=help_, description=help_)
    parser.set_defaults(run=run)
    return parser


def positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def share(text: str) -> float:
    if not 0 < (value := float(text)) <= 1:
        raise ArgumentTypeError(f"'{text}' is not above 0 and at most 1")
    return value


def add_encoder(parser: ArgumentParser) -> None:
    help_ = f"the sentence encoder: a BERT by hub name or folder (default: {MINILM})"
    parser.add_argument("--encoder", default=MINILM, metavar="NAME", help=help_)


def add_grouping(parser: ArgumentParser) -> None:
    help_ = "how alike grouped sessions are; lower gives broader topics (default: 0.3 to 0.45)"
    parser.add_argument("--threshold", type=share, help=help_)
    add_encoder(parser)


def _column(text: str) -> tuple[str, str]:
    field, _, name = text.partition("=")
    if field.lower() not in FIELDS or not name:
        raise ArgumentTypeError(f"'{text}' is not FIELD=NAME, with one of {', '.join(FIELDS)}")
    return field.lower(), name


def add_encoding(parser: ArgumentParser) -> None:
    help_ = "of the input, such as shift_jis (default: UTF-8, UTF-16 or Windows-1252)"
    parser.add_argument("--encoding", metavar="NAME", help=help_)


def add_columns(parser: ArgumentParser) -> None:
    help_ = f"a table's column for one of {', '.join(FIELDS)}; may be repeated"
    parser.add_argument(
        "--column", action="append", default=[], type=_column, metavar="FIELD=NAME", help=help_
    )


def add_file(parser: ArgumentParser) -> None:
    help_ = "records, a table, a transcript, a tool's export or a folder; - for standard input"
    parser.add_argument("file", metavar="FILE", help=help_)
    add_columns(parser)
    add_encoding(parser)


def add_responder(parser: ArgumentParser) -> None:
    help_ = "a speaker who gives the knowledge; may be repeated"
    parser.add_argument("--responder", action="append", default=[], metavar="NAME", help=help_)


def add_precision(parser: ArgumentParser) -> None:
    help_ = "auto (default): bf16, and int8 in search, where the hardware has them"
    parser.add_argument("--precision", choices=("auto", "fp32", "bf16"), default="auto", help=help_)


def add_format(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--format", choices=FORMATS, default=default, help=f"default: {default}")


def read_file(args: Namespace) -> list[Row]:
    return read_rows(args.file, dict(args.column), args.encoding)
