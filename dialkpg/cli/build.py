"""`dialkpg build`."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from dialkpg.cli import arguments
from dialkpg.errors import InputError
from dialkpg.files import new_folder, write_json, write_json_lines
from dialkpg.readers import read_rows


def _run(args: Namespace) -> None:
    from dialkpg.corpus.construction import build_corpus, statistics
    from dialkpg.corpus.opendialkg import read_session

    with new_folder(
        args.out, "statistics.json", r"statistics\.json|(train|valid|test)\.jsonl"
    ) as out:
        corpus = build_corpus(read_session(row) for file in args.files for row in read_rows(file))
        if not any(corpus.splits.values()):
            raise InputError(f"{args.files[0]}: no session has a fact that it supports")
        for split, topics in corpus.splits.items():
            write_json_lines(out / f"{split}.jsonl", (topic.to_json() for topic in topics))
        table = {**statistics(corpus), "left out": dict(+corpus.left_out)}
        write_json(out / "statistics.json", table)
    for name, counts in table.items():
        print(
            f"{name}: " + ", ".join(f"{n:,} {what}" for what, n in counts.items()), file=sys.stderr
        )


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "build", _run, "a knowledge-point corpus from OpenDialKG's CSV"
    )
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
