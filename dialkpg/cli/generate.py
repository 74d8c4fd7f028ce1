"""`dialkpg points` and `dialkpg summarize`."""

from argparse import Namespace, RawDescriptionHelpFormatter

import dialkpg
from dialkpg.allocator import keep_freed_memory, lasting_objects
from dialkpg.cli import arguments, delivery
from dialkpg.readers import check_responders, parse_sessions, parse_topics
from dialkpg.shipped import BY_COMMAND
lazy from dialkpg.grouping.topics import gather_topics
lazy from dialkpg.model import Model
lazy from dialkpg.report import write_points_report, write_summary_report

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
    keep_freed_memory()
    with lasting_objects():
        model = dialkpg.load(args.model, args.precision, encoder=args.encoder)
    if generator := model.generator(command):
        generator.require(command)
    return model


def _points(args: Namespace) -> None:
    delivery.check(args)
    rows = arguments.read_file(args)
    check_responders(topics := parse_topics(rows, args.responder), args.responder)
    model = _load(args, "points")
    if not args.raw:
        topics = gather_topics(rows, args.responder, model.encoder, args.threshold)
    shard = delivery.shard(topics, args)
    results = delivery.deliver(shard, model.raw_points if args.raw else model.stream_points, args)
    if args.report:
        write_points_report(args.report, shard, results, model.generator("points"))


def _summarize(args: Namespace) -> None:
    delivery.check(args)
    sessions = delivery.shard(parse_sessions(arguments.read_file(args)), args)
    model = _load(args, "summarize")
    results = delivery.deliver(sessions, model.stream_summaries, args)
    if args.report:
        write_summary_report(args.report, sessions, results, model.generator("summarize"))


def register(commands: arguments.Commands) -> None:
    points = arguments.add_command(commands, "points", _points, "knowledge points for each topic")
    summarize = arguments.add_command(
        commands, "summarize", _summarize, "a summary of each conversation"
    )
    for parser, (command, examples) in zip((points, summarize), _EXAMPLES.items(), strict=True):
        parser.epilog, parser.formatter_class = examples, RawDescriptionHelpFormatter
        arguments.add_file(parser)
        delivery.add_arguments(parser)
        parser.add_argument(
            "--model",
            default=BY_COMMAND[command],
            help="%(default)s (the shipped model), a checkpoint, an exported folder, or extractive",
        )
        arguments.add_precision(parser)
    arguments.add_encoder(summarize)
    arguments.add_responder(points)
    arguments.add_grouping(points)
    points.add_argument(
        "--raw", action="store_true", help="a trained model's own lists, as fairseq-generate's"
    )
