"""The `dialkpg-preprocess` command."""

import argparse
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dialkpg.cli.arguments import add_columns, add_encoding, add_precision, add_responder, positive
from dialkpg.cli.messages import one_line_errors
from dialkpg.corpus.splits import SPLITS
from dialkpg.errors import InputError
from dialkpg.files.writing import atomic_folder
from dialkpg.networks.topclus import POOLINGS
from dialkpg.readers import Row, check_responders, parse_sessions, parse_topics, read_rows
from dialkpg.records import Session, Topic
from dialkpg.tokenization.salience import (
    EVIDENCE,
    PAPER_THRESHOLDS,
    TOKEN_RULES,
    Labeller,
    quantile_thresholds,
)
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.topic_model.discovery import DiscoverySettings
from dialkpg.topic_model.model import ENCODERS, METHODS
from fairseq_plugins.data import binarizer
from fairseq_plugins.data.folder import MANIFEST, OWN_NAMES, Folder

logger = logging.getLogger(__name__)

_TOKENIZER_OPTIONS = {"pretrained": "facebook/bart-base", "sentencepiece_size": None}
_TOPCLUS_OPTIONS = ("topic_dim", "topic_pooling", "no_topic_balance")
_LABEL_OPTIONS: dict[str, dict[str, Any]] = {
    "dialkpg": {"token_labels": "overlap", "thresholds": "quantile"},
    "tidsum": {
        "topic_encoder": "light",
        "topic_method": "topclus",
        "topics": 5,
        "topic_dim": 384,
        "topic_pooling": "attention",
        "no_topic_balance": False,
        "topic_sample_tokens": 250_000,
        "seed": 1,
    },
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dialkpg-preprocess", description="Binarize conversations for fairseq."
    )
    parser.add_argument("--task", required=True, choices=_LABEL_OPTIONS)
    for split in SPLITS:
        parser.add_argument(f"--{split}", metavar="FILE", help="in any format that dialkpg reads")
    parser.add_argument("--destdir", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--reuse",
        metavar="DIR",
        help="take the tokenizer, label settings and topic model of this folder",
    )
    tokenizer = parser.add_mutually_exclusive_group()
    tokenizer.add_argument(
        "--pretrained", metavar="NAME", help="whose tokenizer (default: facebook/bart-base)"
    )
    tokenizer.add_argument(
        "--sentencepiece-size",
        type=positive,
        metavar="N",
        help="train a SentencePiece model instead",
    )

    points = parser.add_argument_group("--task dialkpg")
    points.add_argument(
        "--token-labels",
        choices=(*TOKEN_RULES, EVIDENCE),
        help="words of the reference (default), the paper's Algorithm 1, or the turns' knowledge",
    )
    points.add_argument(
        "--thresholds",
        choices=("quantile", "paper"),
        help="thirds of the training split (default), or the paper's values",
    )
    add_responder(parser)

    topics = parser.add_argument_group("--task tidsum")
    topics.add_argument(
        "--topic-encoder",
        metavar="NAME",
        help="light (default), bert, none, or any BERT by hub name or folder",
    )
    topics.add_argument(
        "--topic-method",
        choices=METHODS,
        help="the paper's TopClus (default), or k-means on centred dialogue embeddings",
    )
    topics.add_argument("--topics", type=positive, metavar="K", help="default: 5")
    topics.add_argument(
        "--topic-dim",
        type=positive,
        metavar="N",
        help="the latent's width: 384 (default) for base, 512 for large",
    )
    topics.add_argument("--topic-pooling", choices=POOLINGS, help="default: attention")
    topics.add_argument(
        "--no-topic-balance",
        action="store_true",
        default=None,
        help="fit with TopClus's three losses alone",
    )
    topics.add_argument(
        "--topic-sample-tokens",
        type=positive,
        metavar="N",
        help="how much text the fit keeps in memory (default: 250000)",
    )
    topics.add_argument("--seed", type=int, help="default: 1")
    add_precision(parser)
    add_columns(parser)
    add_encoding(parser)
    return parser


def _settle_options(args: argparse.Namespace) -> None:
    """Fill in the defaults, and refuse an option that would have no effect."""
    for name in _TOPCLUS_OPTIONS:
        if args.topic_method == "kmeans" and getattr(args, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} does not go with --topic-method kmeans")
    own = _TOKENIZER_OPTIONS | _LABEL_OPTIONS[args.task]
    for name, default in (_LABEL_OPTIONS["dialkpg"] | _LABEL_OPTIONS["tidsum"] | own).items():
        if getattr(args, name) is None:
            setattr(args, name, default)
        elif args.reuse or name not in own:
            other = "--reuse" if name in own else f"--task {args.task}"
            raise InputError(f"--{name.replace('_', '-')} does not go with {other}")
    if args.responder and args.task != "dialkpg":
        raise InputError(f"--responder does not go with --task {args.task}")


def _tokenizer(
    args: argparse.Namespace, splits: Mapping[str, Sequence[Topic | Session]], reused: Folder | None
) -> Tokenizer:
    if reused:
        return reused.tokenizer
    if not args.sentencepiece_size:
        return Tokenizer.pretrained(args.pretrained)
    if "train" not in splits:
        raise InputError("--sentencepiece-size needs --train; or --reuse a folder's tokenizer")
    return Tokenizer.train(binarizer.texts(splits["train"]), args.sentencepiece_size)


def _binarize_points(
    args: argparse.Namespace, rows: Mapping[str, list[Row]], reused: Folder | None, out: Path
) -> None:
    splits = {name: parse_topics(split, args.responder) for name, split in rows.items()}
    check_responders([topic for split in splits.values() for topic in split], args.responder)
    tokenizer = _tokenizer(args, splits, reused)
    if reused:
        labeller = Labeller(**reused.manifest.labels)
    elif args.thresholds == "paper":
        labeller = Labeller(args.token_labels, PAPER_THRESHOLDS)
    else:  # from the training split, or the first that there is
        labeller = Labeller(args.token_labels, quantile_thresholds(next(iter(splits.values()))))
    columns = {n: binarizer.points_columns(n, s, tokenizer, labeller) for n, s in splits.items()}
    binarizer.write_folder(out, args.task, columns, tokenizer, asdict(labeller))


def _binarize_summaries(
    args: argparse.Namespace, rows: Mapping[str, list[Row]], reused: Folder | None, out: Path
) -> None:
    splits = {name: parse_sessions(split) for name, split in rows.items()}
    tokenizer = _tokenizer(args, splits, reused)
    columns = {n: binarizer.summary_columns(n, s, tokenizer) for n, s in splits.items()}
    labels = reused.manifest.labels if reused else {}
    if reused and reused.topic_model:
        binarizer.add_latent_topics(out, columns, (), tokenizer, reused, args.precision)
    elif not reused and "train" in splits and args.topic_encoder != "none":
        encoder = ENCODERS.get(args.topic_encoder, args.topic_encoder)
        settings = DiscoverySettings(
            encoder=str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder,
            topics=args.topics,
            latent_width=args.topic_dim,
            pooling=args.topic_pooling,
            balance=not args.no_topic_balance,
            sample_tokens=args.topic_sample_tokens,
            seed=args.seed,
            method=args.topic_method,
        )
        binarizer.add_latent_topics(
            out, columns, splits["train"], tokenizer, settings, args.precision
        )
        labels = asdict(settings)
    else:
        logger.info("no topic model in this folder; a trained model computes its own topics")
    binarizer.write_folder(out, args.task, columns, tokenizer, labels)


@one_line_errors()
def main(argv: Sequence[str] | None = None) -> None:
    args = _parser().parse_args(argv)
    _settle_options(args)
    rows = {
        name: read_rows(file, dict(args.column), args.encoding)
        for name in SPLITS
        if (file := getattr(args, name))
    }
    if not rows:
        raise InputError("give at least one of --train, --valid and --test")
    for split in SPLITS:
        if split not in rows and any(args.destdir.glob(f"{split}.*.bin")):
            raise InputError(
                f"{args.destdir}: its {split} split would be lost; give --{split} too, "
                f"or a new --destdir with --reuse {args.destdir}"
            )
    reused = Folder(args.reuse, args.task) if args.reuse else None
    binarize = _binarize_points if args.task == "dialkpg" else _binarize_summaries
    with atomic_folder(args.destdir, MANIFEST, OWN_NAMES) as out:
        binarize(args, rows, reused, out)
    logger.info("wrote %s", args.destdir)
