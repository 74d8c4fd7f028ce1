"""Arguments that several commands take, and what they mean."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from dialkpg.files import json_line
from dialkpg.hub import MINILM
from dialkpg.readers import check_responders, parse_topics, read_rows
from dialkpg.records import Points, Summary, Topic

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


def add_grouping(parser: ArgumentParser) -> None:
    help_ = "how alike grouped sessions are; lower gives broader topics (default: 0.3 to 0.45)"
    parser.add_argument("--threshold", type=share, help=help_)
    help_ = f"the sentence encoder: a BERT by hub name or folder (default: {MINILM})"
    parser.add_argument("--encoder", default=MINILM, metavar="NAME", help=help_)


def add_file(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="JSON, JSON Lines or CSV; - for standard input"
    )


def add_responder(parser: ArgumentParser) -> None:
    help_ = "a speaker who gives the knowledge; may be repeated"
    parser.add_argument("--responder", action="append", default=[], metavar="NAME", help=help_)


def add_precision(parser: ArgumentParser) -> None:
    help_ = "auto (default): bf16 where the hardware has it"
    parser.add_argument("--precision", choices=("auto", "fp32", "bf16"), default="auto", help=help_)


def add_format(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--format", choices=("text", "jsonl"), default=default, help=f"default: {default}"
    )


def read_topics(args: Namespace) -> list[Topic]:
    topics = parse_topics(read_rows(args.file), args.responder)
    check_responders(topics, args.responder)
    return topics


def print_results(results: Iterable[Points | Summary], args: Namespace) -> None:
    for result in results:
        print(json_line(asdict(result)) if args.format == "jsonl" else result)
