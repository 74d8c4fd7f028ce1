"""`dialkpg inspect`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

from dialkpg.cli import arguments
from dialkpg.errors import InputError
from dialkpg.files.markdown import markdown
from dialkpg.files.shipped import model_path
from dialkpg.readers import check_responders, parse_sessions, parse_topics
lazy from dialkpg.evaluation.inspection import Inspection, inspect_points, inspect_summaries
lazy from dialkpg.networks.msam import Msam
lazy from dialkpg.networks.precision import autocast, default_device
lazy from dialkpg.networks.tidsum import Tidsum
lazy from dialkpg.serialization.exports import load_model
lazy from dialkpg.tokenization.salience import PAPER_THRESHOLDS, Labeller, quantile_thresholds


def _inspect(args: Namespace) -> Inspection:
    rows = arguments.read_file(args)
    metadata, network = load_model(args.model)
    network.to(device := default_device())
    with autocast(args.precision, device):
        if isinstance(network, Msam):
            check_responders(topics := parse_topics(rows, args.responder), args.responder)
            is_printed = args.thresholds == "paper"
            thresholds = PAPER_THRESHOLDS if is_printed else quantile_thresholds(topics)
            labeller = Labeller(args.token_labels or "overlap", thresholds)
            return inspect_points(metadata, network, topics, labeller)
        assert isinstance(network, Tidsum)
        if args.token_labels or args.thresholds or args.responder:
            raise InputError("--token-labels, --thresholds and --responder are for MSAM models")
        return inspect_summaries(metadata, network, parse_sessions(rows))


def _rows(found: Inspection) -> Iterator[tuple[str, str]]:
    yield "Examples", f"{found.examples:,}, with {found.tokens:,} reference tokens"
    yield "Loss", f"{found.loss:.4f} bits a token"
    cost = f"{found.shuffle_cost:+.4f}, standard error {found.shuffle_cost_error:.4f}"
    yield "Loss, shuffled", f"{found.loss_shuffled:.4f} ({cost})"
    for name, head in found.heads.items():
        yield f"{name.capitalize()} head", f"{head.accuracy:.1f}% right; chance {head.chance:.1f}%"
    if found.gate:
        yield "Gate", ", ".join(f"{level} {share:.0%}" for level, share in found.gate.items())
    if found.salience_ratio is not None:
        yield "Salience", f"{found.salience_ratio:.1%} of the keys' norm"
    if found.topic_spread is not None:
        yield "Topic spread", f"{found.topic_spread:.3f} of at most 1"
        yield "Topic entropy", f"{found.topic_entropy:.2f} of {found.topic_entropy_max:.2f} bits"


def _run(args: Namespace) -> None:
    found = _inspect(args)
    print(json.dumps(asdict(found)) if args.json else markdown([("", "Value"), *_rows(found)]))


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "inspect", _run, "whether a model's salience or topics do anything"
    )
    arguments.add_file(parser)
    parser.add_argument(
        "--model",
        required=True,
        type=model_path,
        help="a shipped model, checkpoint or exported folder",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--token-labels",
        choices=("overlap", "paper", "evidence"),
        help="the rule that the model was trained on (default: overlap)",
    )
    parser.add_argument(
        "--thresholds",
        choices=("quantile", "paper"),
        help="thirds of this file (default), or the paper's values",
    )
    arguments.add_responder(parser)
    arguments.add_precision(parser)
