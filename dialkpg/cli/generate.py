"""`dialkpg points` and `dialkpg summarize`."""

from __future__ import annotations

from argparse import Namespace

import dialkpg
from dialkpg.cli import arguments
from dialkpg.readers import parse_sessions, read_rows


def _points(args: Namespace) -> None:
    topics = arguments.read_topics(args)
    arguments.print_results(dialkpg.load(args.model, args.precision).points(topics), args)


def _summarize(args: Namespace) -> None:
    sessions = parse_sessions(read_rows(args.file))
    arguments.print_results(dialkpg.load(args.model, args.precision).summarize(sessions), args)


def register(commands: arguments.Commands) -> None:
    points = arguments.add_command(commands, "points", _points, "knowledge points for each topic")
    summarize = arguments.add_command(
        commands, "summarize", _summarize, "a summary of each conversation"
    )
    for parser in (points, summarize):
        arguments.add_file(parser)
        arguments.add_format(parser, "text")
        parser.add_argument("--model", required=True, help="a checkpoint of fairseq-train")
        arguments.add_precision(parser)
    arguments.add_responder(points)
