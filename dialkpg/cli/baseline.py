"""`dialkpg baseline`."""

from __future__ import annotations

from argparse import Namespace

from dialkpg.baselines.extractive import BASELINES
from dialkpg.cli import arguments
from dialkpg.records import Points


def _run(args: Namespace) -> None:
    topics, baseline = arguments.read_topics(args), BASELINES[args.name]
    arguments.print_results([Points(t.id, t.topic, tuple(baseline(t))) for t in topics], args)


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "baseline", _run, "an extractive baseline's points for each topic"
    )
    parser.add_argument("name", choices=BASELINES)
    arguments.add_file(parser)
    arguments.add_format(parser, "jsonl")
    arguments.add_responder(parser)
