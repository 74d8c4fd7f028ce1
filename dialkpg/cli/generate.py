"""`dialkpg points` and `dialkpg summarize`."""

from __future__ import annotations

import sys
from argparse import Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import dialkpg
from dialkpg.allocator import keep_freed_memory
from dialkpg.cli import arguments
from dialkpg.cli.output import print_results
from dialkpg.errors import InputError
from dialkpg.files import new_file
from dialkpg.journal import Journal, Record, Result
from dialkpg.readers import check_responders, parse_sessions, parse_topics

if TYPE_CHECKING:
    from dialkpg.model import Model

_EXAMPLES = {
    "points": """examples:
  dialkpg points chats.csv --report report.html
  dialkpg points export.csv --column id=Case --column text=Note --format csv > points.csv
  dialkpg points transcripts/ --responder Maria --model checkpoints/run/checkpoint_best.pt""",
    "summarize": """examples:
  dialkpg summarize meeting.vtt
  cat chats.jsonl | dialkpg summarize - --model checkpoint_best.pt --format jsonl""",
}


def _check(args: Namespace) -> None:
    """Before any work is done."""
    if args.report and args.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report {args.report}: give a file name that ends in .html")
    for flag, file in (("--report", args.report), ("--output", args.output)):
        if file and not file.parent.is_dir():
            raise InputError(f"{flag} {file}: the folder {file.parent} does not exist")
        if file and file.exists() and not file.is_file():
            raise InputError(f"{flag} {file}: is not a plain file")
    if args.output:
        given = {Path(path).resolve() for path in (args.file, args.model, args.report) if path}
        if given & {args.output.resolve(), *args.output.resolve().parents}:
            raise InputError(f"--output {args.output}: is in the input, the model or the report")
    if not 0 <= args.shard_id < args.num_shards:
        raise InputError(f"--shard-id {args.shard_id}: is not from 0 to {args.num_shards - 1}")


def _load(args: Namespace, command: str) -> Model:
    keep_freed_memory()
    model = dialkpg.load(args.model, args.precision, encoder=args.encoder)
    if model.generator:
        model.generator.require(command)
    return model


def _shard(records: Sequence[Record], args: Namespace) -> Sequence[Record]:
    """A run of records, so that the shards' outputs can be joined end to end."""
    start, end = (-(-len(records) * (args.shard_id + n) // args.num_shards) for n in (0, 1))
    return records[start:end]


def _settings(args: Namespace) -> list[object]:
    """All that a result depends on besides its record."""
    model = Path(args.model)
    changed = [file.stat().st_mtime_ns for file in (model, *model.glob("*")) if file.exists()]
    options = [args.model, args.precision, args.encoder, getattr(args, "raw", None)]
    return [dialkpg.__version__, sorted(changed), *options]


def _print(
    records: Sequence[Record],
    compute: Callable[[Sequence[Record]], Iterator[Result]],
    args: Namespace,
) -> list[Result]:
    """Returns the results too, where a report needs them."""
    from tqdm import tqdm

    kept: list[Result] = []

    def watched(results: Iterable[Result]) -> Iterator[Result]:
        with tqdm(total=len(records), unit=" records", disable=None, delay=2, leave=False) as bar:
            for result in results:
                kept.extend([result] * bool(args.report))
                if sys.stdout.isatty():
                    bar.clear()
                yield result
                bar.update()

    header = args.shard_id == 0
    if not args.output:
        print_results(watched(compute(records)), args.format, sys.stdout, header)
        return kept
    journal = Journal(args.output, _settings(args))
    with new_file(args.output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        print_results(watched(journal.results(records, compute)), args.format, file, header)
    journal.path.unlink()
    return kept


def _points(args: Namespace) -> None:
    _check(args)
    rows = arguments.read_file(args)
    check_responders(topics := parse_topics(rows, args.responder), args.responder)
    model = _load(args, "points")
    if not args.raw:
        from dialkpg.grouping.topics import gather_topics

        topics = gather_topics(rows, args.responder, model.encoder, args.threshold)
    shard = _shard(topics, args)
    results = _print(shard, model.raw_points if args.raw else model.stream_points, args)
    if args.report:
        from dialkpg.report import write_points_report

        write_points_report(args.report, shard, results, model.generator)


def _summarize(args: Namespace) -> None:
    _check(args)
    sessions = _shard(parse_sessions(arguments.read_file(args)), args)
    model = _load(args, "summarize")
    results = _print(sessions, model.stream_summaries, args)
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
        parser.add_argument(
            "--output", type=Path, metavar="OUT", help="write to a file; a stopped run then resumes"
        )
        parser.add_argument(
            "--num-shards",
            type=arguments.positive,
            default=1,
            metavar="N",
            help="share the records among N runs",
        )
        parser.add_argument("--shard-id", type=int, default=0, metavar="I", help="from 0 to N - 1")
        arguments.add_precision(parser)
    arguments.add_encoder(summarize)
    arguments.add_responder(points)
    arguments.add_grouping(points)
    points.add_argument(
        "--raw", action="store_true", help="a trained model's own lists, as fairseq-generate's"
    )
