"""Where the results of `points` and `summarize` go: a stream or a file, whole or in shards."""

import sys
from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

lazy from tqdm import tqdm

import dialkpg
from dialkpg.cli import arguments
from dialkpg.cli.journal import Journal
from dialkpg.cli.output import print_results
from dialkpg.errors import InputError
from dialkpg.files.shipped import model_path
from dialkpg.files.writing import atomic_file, is_input, sole_writer
from dialkpg.records import Points, Session, Summary, Topic


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_format(parser, "text")
    parser.add_argument("--report", type=Path, metavar="OUT.html", help="write a page to browse")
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


def _check(args: Namespace) -> None:
    if args.report and args.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report {args.report}: give a file name that ends in .html")
    for flag, file in (("--report", args.report), ("--output", args.output)):
        if file and not file.parent.is_dir():
            raise InputError(f"{flag} {file}: the folder {file.parent} does not exist")
        if file and file.exists() and not file.is_file():
            raise InputError(f"{flag} {file}: is not a plain file")
        if file and any(is_input(file, source) for source in (args.file, args.model) if source):
            raise InputError(f"{flag} {file}: is in the input or the model; name another file")
    if args.output:
        model = args.model and model_path(args.model)
        given = {Path(path).resolve() for path in (args.file, model, args.report) if path}
        if given & {args.output.resolve(), *args.output.resolve().parents}:
            raise InputError(f"--output {args.output}: is in the input, the model or the report")
    if not 0 <= args.shard_id < args.num_shards:
        raise InputError(f"--shard-id {args.shard_id}: is not from 0 to {args.num_shards - 1}")


def claiming_outputs(command: Callable[[Namespace], None]) -> Callable[[Namespace], None]:
    """Checks `--output` and `--report` before any work is done, and keeps other runs off them."""

    def run(args: Namespace) -> None:
        _check(args)
        with ExitStack() as stack:
            for file in filter(None, (args.output, args.report)):
                stack.enter_context(sole_writer(file))
            command(args)

    return run


def shard[Record: (Topic, Session)](records: Sequence[Record], args: Namespace) -> Sequence[Record]:
    """A run of records, so that the shards' outputs can be joined end to end."""
    start, end = (-(-len(records) * (args.shard_id + n) // args.num_shards) for n in (0, 1))
    return records[start:end]


def _settings(args: Namespace) -> list[object]:
    """All that a result depends on besides its record."""
    model = model_path(args.model)
    changed = [file.stat().st_mtime_ns for file in (model, *model.glob("*")) if file.exists()]
    options = [args.model, args.precision, args.encoder, getattr(args, "raw", None)]
    return [dialkpg.__version__, sorted(changed), *options]


def deliver[Record: (Topic, Session), Result: (Points, Summary)](
    records: Sequence[Record],
    compute: Callable[[Sequence[Record]], Iterator[Result]],
    args: Namespace,
) -> list[Result]:
    """Returns the results too, where a report needs them."""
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
        results = watched(compute(records))
        try:
            print_results(results, args.format, sys.stdout, header)
        except BrokenPipeError:
            if not args.report:
                raise
            deque(results, maxlen=0)  # the reader has seen enough, but the report needs the rest
        return kept
    journal = Journal(args.output, _settings(args))
    with (
        atomic_file(args.output) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        print_results(watched(journal.results(records, compute)), args.format, file, header)
    journal.path.unlink()
    return kept
