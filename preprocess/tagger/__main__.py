"""Train the tagger, and score the masking on the validation split."""

import torch

from dialkpg.files.hub import MINILM
from dialkpg.knowledge.masking import Masker
from dialkpg.knowledge.tagging import FEATURES, LABELS
from dialkpg.networks.classifier import ClassifierConfig, TokenClassifier
from dialkpg.networks.config import Dropout
from dialkpg.networks.precision import default_device
from preprocess.classifiers import recipe
from preprocess.classifiers.training import Schedule, train
from preprocess.tagger.examples import epoch
from preprocess.tagger.scores import report

CONFIG = ClassifierConfig(MINILM, LABELS, lora_rank=32, features=FEATURES)
SCHEDULE = Schedule(learning_rate=2.5e-3, batch_tokens=1450)


def main() -> None:
    args = recipe.parser("tagger", __doc__, epochs=4).parse_args()
    training, valid = recipe.conversations(args.data, args.labels)
    if args.epochs:
        torch.manual_seed(1)
        network = TokenClassifier(CONFIG, Dropout(0.05)).to(default_device())
        epochs = (epoch(training, network.bert.tokenizer, seed) for seed in range(args.epochs))
        train(network, (group for groups in epochs for group in groups), SCHEDULE, args.out)
    found = Masker(args.precision, folder=args.out).find([item.session for item in valid])
    print(report(valid, found))


if __name__ == "__main__":
    main()
