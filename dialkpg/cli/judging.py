"""Arguments of the commands that judge outputs: `score`, `compare` and `sheets`."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dialkpg.cli.arguments import add_encoding, add_precision
from dialkpg.evaluation.examples import Evaluation
from dialkpg.evaluation.scoring import Scorer
from dialkpg.metrics.variants import VARIANTS


def add_references(parser: ArgumentParser) -> None:
    help_ = "records, lines or a fairseq-generate log"
    parser.add_argument("--ref", required=True, metavar="FILE", help=help_)
    add_encoding(parser)


def add_systems(parser: ArgumentParser) -> None:
    add_references(parser)
    help_ = "a system's outputs; files with the same NAME are its seeds"
    parser.add_argument("systems", nargs="+", metavar="[NAME=]FILE", help=help_)


def read_systems(args: Namespace) -> Evaluation:
    """A file without a NAME is a system of its own, named by its stem or else by its path."""
    systems, stems = defaultdict(list), [Path(item).stem for item in args.systems]
    for item, stem in zip(args.systems, stems, strict=True):
        name, equals, file = item.partition("=")
        if not equals or Path(item).exists():
            name, file = stem if stems.count(stem) == 1 else item, item
        systems[name].append(file)
    return Evaluation.read(args.ref, systems, args.encoding)


def add_metrics(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rouge", choices=VARIANTS, default="rouge-score", help="py-rouge inflates ROUGE-L"
    )
    parser.add_argument(
        "--point-metrics",
        action="store_true",
        help="add the points' precision, recall, F1, duplicate rate and supported share",
    )
    parser.add_argument(
        "--bartscore",
        choices=("hyp-to-ref", "ref-to-hyp", "source-to-hyp"),
        help="add BARTScore, in this direction (a 1.6 GB model)",
    )
    add_precision(parser)


def scorer(evaluation: Evaluation, args: Namespace) -> Scorer:
    return Scorer(evaluation, args.rouge, args.point_metrics, args.bartscore, args.precision)


def interval(ends: Sequence[float]) -> str:
    return "[{:.2f}, {:.2f}]".format(*ends)
