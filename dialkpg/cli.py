"""The `dialkpg` command. Handlers import what they need, so that `--help` loads no torch."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import dialkpg
from dialkpg.baselines import BASELINES
from dialkpg.errors import one_line_errors
from dialkpg.files import json_line, new_folder, write_json, write_json_lines
from dialkpg.readers import check_responders, parse_sessions, parse_topics, read_rows
from dialkpg.records import Points, Summary, Topic


def _print(results: Iterable[Points | Summary], format_: str) -> None:
    for result in results:
        print(json_line(asdict(result)) if format_ == "jsonl" else result)


def _topics(args: argparse.Namespace) -> list[Topic]:
    topics = parse_topics(read_rows(args.file), args.responder)
    check_responders(topics, args.responder)
    return topics


def _points(args: argparse.Namespace) -> None:
    topics = _topics(args)
    _print(dialkpg.load(args.model, args.precision).points(topics), args.format)


def _summarize(args: argparse.Namespace) -> None:
    sessions = parse_sessions(read_rows(args.file))
    _print(dialkpg.load(args.model, args.precision).summarize(sessions), args.format)


def _baseline(args: argparse.Namespace) -> None:
    topics = _topics(args)
    _print([Points(t.id, t.topic, tuple(BASELINES[args.name](t))) for t in topics], args.format)


def _build(args: argparse.Namespace) -> None:
    from dialkpg.corpus.construction import build_corpus, statistics
    from dialkpg.corpus.opendialkg import read_session

    with new_folder(
        args.out, "statistics.json", r"statistics\.json|(train|valid|test)\.jsonl"
    ) as out:
        corpus = build_corpus(read_session(row) for file in args.files for row in read_rows(file))
        if not any(corpus.splits.values()):
            raise dialkpg.InputError(f"{args.files[0]}: no session has a fact that it supports")
        for split, topics in corpus.splits.items():
            write_json_lines(out / f"{split}.jsonl", (topic.to_json() for topic in topics))
        table = {**statistics(corpus), "left out": dict(+corpus.left_out)}
        write_json(out / "statistics.json", table)
    for name, counts in table.items():
        print(
            f"{name}: " + ", ".join(f"{n:,} {what}" for what, n in counts.items()), file=sys.stderr
        )


def _score(args: argparse.Namespace) -> None:
    from dialkpg.metrics.scores import score
    from dialkpg.readers.outputs import align, read_texts

    hypotheses = read_texts(args.hyp, "hypothesis")
    references = read_texts(args.ref, "reference", hypotheses.points)
    points = bool(references.points or hypotheses.points)
    scores = score(references.examples, align(references, hypotheses), points)
    fields = {**scores.values, "examples": scores.examples, "signature": scores.signature}
    print(json_line(fields) if args.json else scores)


def _topic_model(args: argparse.Namespace) -> None:
    from dialkpg.topics.report import format_report, read_report

    print(format_report(read_report(args.dir)))


def _user_dir(_: argparse.Namespace) -> None:
    print(Path(dialkpg.__file__).resolve().parent.with_name("fairseq_plugins"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dialkpg", description=dialkpg.__doc__)
    parser.add_argument("--version", action="version", version=dialkpg.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], None], help_: str
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=help_, description=help_)
        sub.set_defaults(run=run)
        return sub

    points = command("points", _points, "knowledge points for each topic")
    summarize = command("summarize", _summarize, "a summary of each conversation")
    baseline = command("baseline", _baseline, "an extractive baseline's points for each topic")
    baseline.add_argument("name", choices=BASELINES)
    for sub, format_ in ((points, "text"), (summarize, "text"), (baseline, "jsonl")):
        sub.add_argument(
            "file", metavar="FILE", help="JSON, JSON Lines or CSV; - for standard input"
        )
        sub.add_argument(
            "--format", choices=("text", "jsonl"), default=format_, help=f"default: {format_}"
        )
    for sub in (points, summarize):
        sub.add_argument("--model", required=True, help="a checkpoint of fairseq-train")
        sub.add_argument(
            "--precision",
            choices=("auto", "fp32", "bf16"),
            default="auto",
            help="auto: bf16 where the hardware has it",
        )
    for sub in (points, baseline):
        add_responder_option(sub)

    build = command("build", _build, "a knowledge-point corpus from OpenDialKG's CSV")
    build.add_argument("files", nargs="+", metavar="FILE")
    build.add_argument("--out", required=True, type=Path, metavar="DIR")

    score = command("score", _score, "ROUGE and BLEU of outputs against references")
    for flag in ("--ref", "--hyp"):
        score.add_argument(
            flag, required=True, metavar="FILE", help="records, lines or a fairseq-generate log"
        )
    score.add_argument(
        "--rouge", choices=("rouge-score",), default="rouge-score", help="the variant"
    )
    score.add_argument("--json", action="store_true", help="print one JSON object")

    topic_model = command(
        "topic-model", _topic_model, "a topic model's top words and typical dialogues"
    )
    topic_model.add_argument("dir", type=Path, metavar="DIR", help="a binarized tidsum folder")
    command("user-dir", _user_dir, "the plugin's path, for fairseq's --user-dir")
    return parser


def add_responder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--responder",
        action="append",
        default=[],
        metavar="NAME",
        help="a speaker who gives the knowledge; may be repeated",
    )


def main(argv: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(argv)
    try:
        with one_line_errors():
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        raise SystemExit(130) from None
