"""`dialkpg baseline`."""

import sys
from argparse import Namespace

from dialkpg.baselines.extractive import BASELINES
from dialkpg.cli import arguments
from dialkpg.cli.output import print_results
from dialkpg.readers import check_responders, parse_topics
from dialkpg.records import Points


def _run(args: Namespace) -> None:
    topics, baseline = parse_topics(arguments.read_file(args), args.responder), BASELINES[args.name]
    check_responders(topics, args.responder)
    print_results(
        [Points(t.id, t.topic, tuple(baseline(t))) for t in topics], args.format, sys.stdout
    )


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "baseline", _run, "an extractive baseline's points for each topic"
    )
    parser.add_argument("name", choices=BASELINES)
    arguments.add_file(parser)
    arguments.add_format(parser, "jsonl")
    arguments.add_responder(parser)
