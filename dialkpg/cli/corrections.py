"""`dialkpg corrections`."""

from argparse import Namespace
from collections.abc import Iterable

import dialkpg
from dialkpg.cli import arguments
from dialkpg.errors import InputError
from dialkpg.files.writing import json_line
from dialkpg.knowledge.corrections import corrected_sessions, corrected_topics
from dialkpg.readers import parse_sessions
from dialkpg.readers.formats import read_sheet
from dialkpg.records import Session, Topic


def _run(args: Namespace) -> None:
    rows = arguments.read_file(args)
    sheet = read_sheet(args.corrected, ("id", "point", "summary"))
    records: Iterable[Topic | Session]
    if sheet and "point" in sheet[0]:
        model = dialkpg.load(precision=args.precision, encoder=args.encoder)
        topics = model.topics(
            rows, args.responder, args.threshold, model.privacy(args.keep_private)
        )
        records = corrected_topics(topics, sheet)
    elif sheet and "summary" in sheet[0]:
        records = corrected_sessions(parse_sessions(rows), sheet)
    else:
        raise InputError(f"{args.corrected}: has no row under a 'point' or 'summary' column")
    for record in records:
        print(json_line(record.to_json()))


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "corrections", _run, "records to fine-tune on, from input and corrected output"
    )
    arguments.add_file(parser)
    parser.add_argument("corrected", metavar="CORRECTED", help="--format csv output, edited")
    arguments.add_responder(parser)
    arguments.add_grouping(parser)
    arguments.add_keep_private(parser)
    arguments.add_precision(parser)
