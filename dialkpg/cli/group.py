"""`dialkpg group`."""

import sys
from argparse import Namespace
from collections import Counter

from dialkpg.cli import arguments
from dialkpg.files.writing import json_line
from dialkpg.readers import parse_sessions
from dialkpg.readers.conversations import session_rows
lazy from dialkpg.grouping.assignment import assign_topics
lazy from dialkpg.networks.sentence_encoder import SentenceEncoder


def _run(args: Namespace) -> None:
    rows = session_rows(arguments.read_file(args))
    sessions = parse_sessions(rows)

    topics = assign_topics(sessions, SentenceEncoder(args.encoder, args.precision), args.threshold)
    for row, topic in zip(rows, topics, strict=True):
        print(json_line(row.fields | {"topic": topic}))
    sizes = list(Counter(topics).values())
    print(
        f"{len(topics):,} sessions in {len(sizes):,} topics, {sizes.count(1):,} of them alone",
        file=sys.stderr,
    )


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(commands, "group", _run, "topics for sessions that have none")
    arguments.add_file(parser)
    arguments.add_grouping(parser)
    arguments.add_precision(parser)
