"""`dialkpg points` and `dialkpg summarize`."""

from argparse import Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator
from contextlib import contextmanager

import dialkpg
from dialkpg.cli import arguments, delivery
from dialkpg.cli.allocator import frozen_gc, keep_freed_memory
from dialkpg.readers import check_responders, parse_sessions, parse_topics
lazy from dialkpg.grouping.assignment import gather_topics
lazy from dialkpg.pipeline.model import Model
lazy from dialkpg.report import write_points_report, write_summary_report
lazy from dialkpg.serialization.tasks import POINTS, SUMMARY, Task

_EXAMPLES = {
    "points": """examples:
  dialkpg points chats.csv --report report.html
  dialkpg points export.csv --column id=Case --column text=Note --format csv > points.csv
  dialkpg points transcripts/ --responder Maria --model checkpoints/run/checkpoint_best.pt""",
    "summarize": """examples:
  dialkpg summarize meeting.vtt
  cat chats.jsonl | dialkpg summarize - --model checkpoint_best.pt --format jsonl""",
}


@contextmanager
def _loading() -> Iterator[None]:
    """Set the process up before torch is imported, which the first lazy name in the block does."""
    keep_freed_memory()
    with frozen_gc():
        yield


def _load(args: Namespace, task: Task) -> Model:
    args.model = args.model or task.shipped
    model = dialkpg.load(args.model, args.precision, encoder=args.encoder)
    if generator := model.generator(task):
        generator.require(task)
    return model


@delivery.claiming_outputs
def _points(args: Namespace) -> None:
    rows = arguments.read_file(args)
    check_responders(topics := parse_topics(rows, args.responder), args.responder)
    with _loading():
        model = _load(args, POINTS)
    if not args.raw:
        topics = gather_topics(rows, args.responder, model.encoder, args.threshold)
    shard = delivery.shard(topics, args)
    results = delivery.deliver(shard, model.raw_points if args.raw else model.stream_points, args)
    if args.report:
        write_points_report(args.report, shard, results, model.generator(POINTS))


@delivery.claiming_outputs
def _summarize(args: Namespace) -> None:
    sessions = delivery.shard(parse_sessions(arguments.read_file(args)), args)
    with _loading():
        model = _load(args, SUMMARY)
    results = delivery.deliver(sessions, model.stream_summaries, args)
    if args.report:
        write_summary_report(args.report, sessions, results, model.generator(SUMMARY))


def register(commands: arguments.Commands) -> None:
    points = arguments.add_command(commands, "points", _points, "knowledge points for each topic")
    summarize = arguments.add_command(
        commands, "summarize", _summarize, "a summary of each conversation"
    )
    for parser, examples in zip((points, summarize), _EXAMPLES.values(), strict=True):
        parser.epilog, parser.formatter_class = examples, RawDescriptionHelpFormatter
        arguments.add_file(parser)
        delivery.add_arguments(parser)
        parser.add_argument(
            "--model",
            help="a shipped model (the default), a checkpoint, an exported folder, or extractive",
        )
        arguments.add_precision(parser)
    arguments.add_encoder(summarize)
    arguments.add_responder(points)
    arguments.add_grouping(points)
    points.add_argument(
        "--raw", action="store_true", help="a trained model's own lists, as fairseq-generate's"
    )
