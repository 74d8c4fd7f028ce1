"""`dialkpg build`."""

import sys
from argparse import Namespace
from pathlib import Path

from dialkpg.cli import arguments
from dialkpg.corpus import review
from dialkpg.corpus.alignment import Aligner
from dialkpg.corpus.sources import read_grounded
from dialkpg.corpus.statistics import statistics
from dialkpg.errors import InputError
from dialkpg.files.markdown import markdown
from dialkpg.files.writing import atomic_folder, check_holds_no_input, write_json, write_json_lines
lazy from dialkpg.corpus.construction import Builder
lazy from dialkpg.networks.sentence_encoder import SentenceEncoder

_OWN_NAMES = rf"statistics\.json|{review.FILE}|(train|valid|test)\.jsonl"


def _aligner(files: list[str], encoding: str | None) -> Aligner | None:
    known = read_grounded(files, encoding)
    if files and not any(item.session.topic for item in known):
        raise InputError(f"{files[0]}: no session has a topic, so nothing can be aligned to it")
    return Aligner(known) if files else None


def _run(args: Namespace) -> None:
    check_holds_no_input(args.out, [*args.files, *args.align_to])
    with atomic_folder(args.out, "statistics.json", _OWN_NAMES) as out:
        answers = review.read_answers(args.out / review.FILE)
        # In fp32, so that processors with and without bf16 build the same corpus
        encoder = SentenceEncoder(args.encoder, "fp32")
        builder = Builder(encoder, _aligner(args.align_to, args.encoding), answers, args.threshold)
        corpus = builder.build(read_grounded(args.files, args.encoding))
        if not (any(corpus.splits.values()) or corpus.questions):
            raise InputError(f"{args.files[0]}: no session has knowledge that it supports")
        for split, topics in corpus.splits.items():
            write_json_lines(out / f"{split}.jsonl", (topic.to_json() for topic in topics))
        if corpus.questions or answers:
            review.write_review(out / review.FILE, [*corpus.questions, *answers.values()])
        table = statistics(corpus.splits)
        write_json(out / "statistics.json", {**table, "left out": dict(+corpus.left_out)})

    rows = [[name, *(figures[name] for figures in table.values())] for name in table["train"]]
    print(markdown([["", *table], *rows]))
    notes = [f"left out: {count:,} {reason}" for reason, count in (+corpus.left_out).items()]
    if corpus.questions:
        notes.append(f"fill in the 'topic' column of {args.out / review.FILE}, and build again")
    sys.stderr.writelines(f"{note}\n" for note in notes)


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "build", _run, "a knowledge-point corpus from knowledge-grounded sessions"
    )
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="OpenDialKG, FaithDial, Wizard of Wikipedia, doc2dial, or sessions with knowledge",
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--align-to",
        action="append",
        default=[],
        metavar="FILE",
        help="take missing topics from these sessions, not from grouping; may be repeated",
    )
    arguments.add_encoding(parser)
    arguments.add_grouping(parser)
