"""`dialkpg sheets write` and `dialkpg sheets score`."""

import sys
from argparse import Namespace
from pathlib import Path

from dialkpg.cli import arguments, judging
from dialkpg.errors import InputError
from dialkpg.evaluation.sheets import KINDS, score_sheets, write_sheets
from dialkpg.files.markdown import markdown


def _write(args: Namespace) -> None:
    evaluation = judging.read_systems(args)
    if repeated := [name for name, runs in evaluation.systems.items() if len(runs) > 1]:
        raise InputError(f"{repeated[0]}: has several files, and a sheet shows one run")
    write_sheets(evaluation, args.kind, args.out, args.items, args.raters, args.seed)
    print(f"give out the files in {args.out / 'sheets'}, and keep key.json back", file=sys.stderr)


def _score(args: Namespace) -> None:
    key, table = score_sheets(args.dir)
    rows = [
        [system, *(f"{m.value:.2f} {judging.interval(m.interval())}" for m in measures.values())]
        for system, measures in table.items()
    ]
    print(markdown([["system", *KINDS[key.kind].criteria], *rows]))
    print(f"\n{key.kind}|raters:{len(key.sheets)}|intervals:95%-bootstrap-over-items")


def register(commands: arguments.Commands) -> None:
    parser = commands.add_parser("sheets", help="blinded sheets for human evaluation")
    steps = parser.add_subparsers(required=True, metavar="STEP")
    write = arguments.add_command(steps, "write", _write, "a sheet for each rater, and a key")
    judging.add_systems(write)
    write.add_argument("--kind", required=True, choices=KINDS)
    write.add_argument("--out", required=True, type=Path, metavar="DIR")
    write.add_argument("--items", type=arguments.positive, default=50, help="default: 50")
    write.add_argument("--raters", type=arguments.positive, default=3, help="default: 3")
    write.add_argument("--seed", type=int, default=1, help="default: 1")
    score = arguments.add_command(steps, "score", _score, "the scores of the filled sheets")
    score.add_argument("dir", type=Path, metavar="DIR", help="with the filled sheets in sheets/")
