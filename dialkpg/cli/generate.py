"""`dialkpg points` and `dialkpg summarize`."""

from __future__ import annotations

import sys
from argparse import Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import dialkpg
from dialkpg.allocator import keep_freed_memory
from dialkpg.cli import arguments
from dialkpg.cli.output import print_results
from dialkpg.errors import InputError
from dialkpg.readers import check_responders, parse_sessions, parse_topics
from dialkpg.records import Points, Summary

if TYPE_CHECKING:
    from dialkpg.model import Model

Result = TypeVar("Result", Points, Summary)

_EXAMPLES = {
    "points": """examples:
  dialkpg points chats.csv --report report.html
  dialkpg points export.csv --column id=Case --column text=Note --format csv > points.csv
  dialkpg points transcripts/ --responder Maria --model checkpoints/run/checkpoint_best.pt""",
    "summarize": """examples:
  dialkpg summarize meeting.vtt
  cat chats.jsonl | dialkpg summarize - --model checkpoint_best.pt --format jsonl""",
}


def _load(args: Namespace, command: str) -> Model:
    if (report := args.report) and (
        report.suffix.lower() not in (".html", ".htm") or report.is_dir()
    ):
        raise InputError(f"--report {report}: give a file name that ends in .html")
    if report and not report.parent.is_dir():
        raise InputError(f"--report {report}: the folder {report.parent} does not exist")
    keep_freed_memory()
    model = dialkpg.load(args.model, args.precision, encoder=args.encoder)
    if model.generator:
        model.generator.require(command)
    return model


def _print(results: Iterable[Result], total: int, args: Namespace) -> list[Result]:
    """Returns them too, where a report needs them."""
    from tqdm import tqdm

    kept: list[Result] = []

    def watched() -> Iterator[Result]:
        with tqdm(total=total, unit=" records", disable=None, delay=2, leave=False) as progress:
            for result in results:
                kept.extend([result] * bool(args.report))
                if sys.stdout.isatty():
                    progress.clear()
                yield result
                progress.update()

    print_results(watched(), args.format)
    return kept


def _points(args: Namespace) -> None:
    rows = arguments.read_file(args)
    check_responders(topics := parse_topics(rows, args.responder), args.responder)
    model = _load(args, "points")
    if not args.raw:
        from dialkpg.grouping.topics import gather_topics

        topics = gather_topics(rows, args.responder, model.encoder, args.threshold)
    results = _print(
        (model.raw_points if args.raw else model.stream_points)(topics), len(topics), args
    )
    if args.report:
        from dialkpg.report import write_points_report

        write_points_report(args.report, topics, results, model.generator)


def _summarize(args: Namespace) -> None:
    sessions = parse_sessions(arguments.read_file(args))
    model = _load(args, "summarize")
    results = _print(model.stream_summaries(sessions), len(sessions), args)
    if args.report:
        from dialkpg.report import write_summary_report

        write_summary_report(args.report, sessions, results, model.generator)


def register(commands: arguments.Commands) -> None:
    points = arguments.add_command(commands, "points", _points, "knowledge points for each topic")
    summarize = arguments.add_command(
        commands, "summarize", _summarize, "a summary of each conversation"
    )
    for parser, examples in zip((points, summarize), _EXAMPLES.values(), strict=True):
        parser.epilog, parser.formatter_class = examples, RawDescriptionHelpFormatter
        arguments.add_file(parser)
        arguments.add_format(parser, "text")
        parser.add_argument(
            "--model",
            default=dialkpg.EXTRACTIVE,
            help="a checkpoint, an exported folder, or extractive (default), which needs neither",
        )
        parser.add_argument(
            "--report", type=Path, metavar="OUT.html", help="write a page to browse"
        )
        arguments.add_precision(parser)
    arguments.add_encoder(summarize)
    arguments.add_responder(points)
    arguments.add_grouping(points)
    points.add_argument(
        "--raw", action="store_true", help="a trained model's own lists, as fairseq-generate's"
    )
