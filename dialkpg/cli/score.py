"""`dialkpg score`."""

from __future__ import annotations

from argparse import Namespace

from dialkpg.cli import arguments
from dialkpg.files import json_line


def _run(args: Namespace) -> None:
    from dialkpg.metrics.scores import score
    from dialkpg.readers.outputs import align, read_texts

    hypotheses = read_texts(args.hyp, "hypothesis")
    references = read_texts(args.ref, "reference", hypotheses.points)
    points = bool(references.points or hypotheses.points)
    scores = score(references.examples, align(references, hypotheses), points)
    fields = {**scores.values, "examples": scores.examples, "signature": scores.signature}
    print(json_line(fields) if args.json else scores)


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "score", _run, "ROUGE and BLEU of outputs against references"
    )
    for flag in ("--ref", "--hyp"):
        parser.add_argument(
            flag, required=True, metavar="FILE", help="records, lines or a fairseq-generate log"
        )
    parser.add_argument(
        "--rouge", choices=("rouge-score",), default="rouge-score", help="the variant"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
