"""Prepare, check and store the labels of the service corpus."""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from preprocess.service.agreement import agreement
from preprocess.service.answers import read_answers
from preprocess.service.batches import write_batches
from preprocess.service.labels import Labelled
from preprocess.service.selection import freeze, frozen
from preprocess.service.store import LABELS, pack


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m preprocess.service", description=__doc__)
    add = parser.add_subparsers(dest="command", required=True).add_parser
    select = add("freeze", help="select the conversations, and write splits.tsv")
    show = add("show", help="write batches of conversations to WORK/batches")
    check = add("check", help="check answers against the batches folder beside their own")
    store = add("pack", help="store the labels in WORK/answers")
    compare = add("agreement", help="compare WORK/answers/again-* with the first labelling")
    corpora = Path(os.environ.get("DIALKPG_DATA", "data"), "service")
    for command in select, show:
        command.add_argument("--data", type=Path, default=corpora, help="the corpora's folder")
    for command in show, store, compare:
        command.add_argument("work", type=Path, help="the folder of batches/ and answers/")
    check.add_argument("answers", type=Path, nargs="+")
    store.add_argument("--out", type=Path, default=LABELS)
    return parser


def _read(paths: Iterable[Path]) -> tuple[list[Labelled], int]:
    """Prints each problem, and returns the sound labels with the number of problems."""
    labelled, count = [], 0
    for path in sorted(paths):
        items, problems = read_answers(path, path.absolute().parent.with_name("batches"))
        sys.stdout.writelines(f"{problem}\n" for problem in problems)
        labelled += items
        count += len(problems)
    return labelled, count


def _run(args: argparse.Namespace) -> int:
    """Returns the number of problems in the answers."""
    if args.command == "freeze":
        freeze(args.data)
        return 0
    if args.command == "show":
        write_batches(frozen(args.data), args.work / "batches")
        return 0
    if args.command == "check":
        labelled, problems = _read(args.answers)
        points = sum(len(item.points) for item in labelled)
        print(f"{len(labelled)} conversations pass, with {points} points; {problems} problems")
        return problems
    again = set(args.work.glob("answers/again-*.txt"))
    first, problems = _read(set(args.work.glob("answers/*.txt")) - again)
    second, more = _read(again)
    if args.command == "pack":
        pack(first, args.out)
        pack(second, args.out / "again")
        print(f"stored {len(first)} conversations, and {len(second)} second labellings")
    else:
        for name, value in agreement(first, second).items():
            print(f"{name}: {round(value, 3)}")
    return problems + more


def main(argv: list[str] | None = None) -> int:
    try:
        return 1 if _run(_parser().parse_args(argv)) else 0
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
