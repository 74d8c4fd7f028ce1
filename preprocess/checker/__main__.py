"""Train the checker, and score it on the validation split beside the published model."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from dialkpg.knowledge.checker import LABELS, Checker, encode
from dialkpg.networks.bert import Bert
from dialkpg.networks.classifier import ClassifierConfig, PairClassifier
from dialkpg.networks.config import Dropout
from dialkpg.networks.precision import default_device
from dialkpg.serialization.classifiers import write_classifier
from preprocess.checker import relations, support
from preprocess.checker.claims import Claim
from preprocess.checker.scores import report
from preprocess.classifiers import recipe
from preprocess.classifiers.training import Example, Schedule, train
from preprocess.service.labels import Labelled

CONFIG = ClassifierConfig(
    "cross-encoder/nli-MiniLM2-L6-H768", LABELS, lora_rank=16, frozen_layers=1
)
SCHEDULE = Schedule(learning_rate=6e-4, batch_tokens=1800)
LAST_SCHEDULE = Schedule(learning_rate=4e-4, batch_tokens=1500)

_LONGEST = 250  # tokens in an example
_PAIR_COPIES = 2  # in an epoch: they are few and short
_REPLAYED = 0.3  # the share of an epoch's passages that the last stage has
_LAST_SEED = 1000


def _examples(claims: Sequence[Claim], bert: Bert) -> list[Example]:
    """Empty if one is too long: the others would lose their contrast."""
    encoded = [encode((claim.premise, claim.statement), bert)[0] for claim in claims]
    if any(len(item.tokens) > _LONGEST for item in encoded):
        return []
    allowed = (torch.tensor([[label in claim.labels for label in LABELS]]) for claim in claims)
    return list(map(Example, encoded, allowed, strict=True))


def _shuffled(groups: list[list[Claim]], bert: Bert, rng: random.Random) -> Iterator[list[Example]]:
    rng.shuffle(groups)
    return filter(None, (_examples(claims, bert) for claims in groups))


def epoch(
    items: Sequence[Labelled], pairs: Sequence[relations.Pair], bert: Bert, seed: int
) -> Iterator[list[Example]]:
    rng = random.Random(seed)
    groups = [*support.for_training(items, rng), *relations.from_points(items, rng)]
    groups += [pair.claims() for pair in pairs] * _PAIR_COPIES
    return _shuffled(groups, bert, rng)


def last_stage(
    items: Sequence[Labelled], pairs: Sequence[relations.Pair], bert: Bert
) -> Iterator[list[Example]]:
    """Minimal edits and the written pairs, one way each, among passages that keep their skill."""
    rng = random.Random(_LAST_SEED)
    groups = [claims for claims in support.for_training(items, rng) if rng.random() < _REPLAYED]
    edits = [edit for _ in range(_PAIR_COPIES) for edit in relations.minimal_edits(pairs, rng)]
    groups += [[rng.choice(pair.claims())] for pair in (*pairs, *edits)]
    return _shuffled([*groups, *relations.from_points(items, rng)], bert, rng)


def main() -> None:
    parser = recipe.parser("checker", __doc__, epochs=1)
    parser.add_argument("--pairs", type=Path, default=relations.PAIRS, help="the pairs' folder")
    args = parser.parse_args()
    items, valid_items = recipe.conversations(args.data, args.labels)
    pairs, valid_pairs = relations.read_pairs(args.pairs)
    torch.manual_seed(1)
    network = PairClassifier(CONFIG, Dropout(0.05)).to(default_device())
    with TemporaryDirectory() as published:
        write_classifier(network, Path(published))  # a new adapter adds nothing
        if args.epochs:
            epochs = (epoch(items, pairs, network.bert, seed) for seed in range(args.epochs))
            train(network, (group for groups in epochs for group in groups), SCHEDULE, args.out)
            train(network, last_stage(items, pairs, network.bert), LAST_SCHEDULE, args.out)
        folders = {"Trained": args.out, "Published": Path(published)}
        checkers = {name: Checker(args.precision, folder=path) for name, path in folders.items()}
        print(report(checkers, list(support.for_scoring(valid_items)), valid_pairs))


if __name__ == "__main__":
    main()
