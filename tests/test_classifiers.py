"""The network, the stored form and the training loop that the tagger and the checker share."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

from dialkpg.errors import InputError
from dialkpg.knowledge.checker import LABELS, encode
from dialkpg.networks.backends import has_fast_int8
from dialkpg.networks.bart import Sublayer, initialize
from dialkpg.networks.bert import Bert, Roberta
from dialkpg.networks.classifier import ClassifierConfig, Encoded, PairClassifier, TokenClassifier
from dialkpg.networks.config import Dropout, Shape
from dialkpg.serialization import classifiers
from dialkpg.serialization.classifiers import (
    ADAPTER,
    CONFIG,
    LazyClassifier,
    read_classifier,
    write_classifier,
)
from preprocess.checker.__main__ import CONFIG as CHECKER
from preprocess.classifiers.int8 import int8_products
from preprocess.classifiers.training import Example, Schedule, partial_label_loss, train

INPUTS = [Encoded([2, *range(6, 6 + n)], [[i % 2] for i in range(n + 1)]) for n in (9, 2, 5)]


def new_tagger(base):
    torch.manual_seed(0)
    return TokenClassifier(ClassifierConfig(str(base), ("even", "odd"), lora_rank=2, features=2))


@pytest.fixture
def stored(tiny_bert, tmp_path):
    """A folder, and the network in it. Its adapter is not zero, and fits fp16 exactly."""
    network = new_tagger(tiny_bert).eval()
    for weight in network.parameters():
        if weight.requires_grad:
            weight.data = (weight + 0.1 * torch.randn_like(weight)).half().float()
    write_classifier(network, tmp_path)
    return tmp_path, network


@torch.no_grad()
def test_the_untrained_checker_has_the_logits_of_transformers():
    pairs = [
        ("The café opens at 9.", "The café is shut all day."),
        ("Cats sleep.", "Animals rest."),
    ]
    ours = PairClassifier(CHECKER).eval()
    theirs = transformers.AutoModelForSequenceClassification.from_pretrained(CHECKER.base).eval()
    assert tuple(theirs.config.id2label.values()) == LABELS
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHECKER.base)
    expected = torch.cat([theirs(**tokenizer(*pair, return_tensors="pt")).logits for pair in pairs])
    logits = torch.cat(ours([encode(pair, ours.bert)[0] for pair in pairs]))
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)


def test_an_encoder_of_the_other_layout_is_refused(tiny_bert):
    with pytest.raises(InputError, match="not a RoBERTa model"):
        Roberta(str(tiny_bert))
    with pytest.raises(InputError, match="not a BERT model"):
        Bert(CHECKER.base)


def test_a_stored_classifier_gives_each_input_its_own_probabilities(stored):
    folder, network = stored
    loaded = LazyClassifier(TokenClassifier, folder, "fp32", "cpu")
    torch.testing.assert_close(loaded(INPUTS), [network.probabilities([i])[0] for i in INPUTS])
    assert loaded([]) == []


def test_threads_load_once_and_only_on_use(stored, monkeypatch):
    reads = []

    def counted(*args):
        reads.append(args)
        return read_classifier(*args)

    monkeypatch.setattr(classifiers, "read_classifier", counted)
    loaded = LazyClassifier(TokenClassifier, stored[0], "fp32", "cpu")
    assert not reads
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(loaded, [INPUTS] * 4)
    assert len(reads) == 1
    torch.testing.assert_close(others, [first] * 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "upgrade dialkpg"),
        ({"base_fingerprint": "0"}, "trained on other weights"),
        ({"lora_rank": 3}, "another model's"),
        ({"colour": "red"}, "not a classifier's config"),
        ({"labels": None}, "not a classifier's config"),
    ],
)
def test_a_wrong_config_is_refused(stored, change, message):
    path = stored[0] / CONFIG
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_classifier(TokenClassifier, stored[0])


def test_a_cut_or_missing_adapter_is_refused(stored):
    path = stored[0] / ADAPTER
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        read_classifier(TokenClassifier, stored[0])
    path.unlink()
    with pytest.raises(InputError, match="lacks"):
        read_classifier(TokenClassifier, stored[0])


def test_any_allowed_label_is_right():
    logits = torch.tensor([[0.5, 0.3, 0.2]] * 3).log()
    allowed = torch.tensor([[1, 0, 0], [1, 1, 0], [1, 1, 1]]).bool()
    expected = -torch.tensor([0.5, 0.8, 1.0]).log()
    torch.testing.assert_close(partial_label_loss(logits, allowed), expected)


def test_training_writes_a_model_that_has_learned(tiny_bert, tmp_path):
    def example(encoded):
        return Example(encoded, torch.tensor(encoded.features) == torch.arange(2))

    network = TokenClassifier(new_tagger(tiny_bert).config, Dropout(0.1))
    train(network, [[example(i)] for i in INPUTS * 30], Schedule(0.02, batch_tokens=20), tmp_path)
    loaded = LazyClassifier(TokenClassifier, tmp_path, "fp32", "cpu")
    for encoded, chances in zip(INPUTS, loaded(INPUTS), strict=True):
        assert chances[example(encoded).allowed].min() > 0.8


@pytest.mark.skipif(not has_fast_int8(), reason="the processor lacks VNNI")
def test_int8_training_has_nearly_the_exact_gradients():
    torch.manual_seed(0)
    layer = Sublayer(Shape(256, 1, 4, 512), 512, 512, rate=0.0, gelu=True).apply(initialize)
    for linear in layer.into, layer.back:
        linear.add_lora(4)
        linear.up.data.normal_(std=0.02)
    x, direction = torch.randn(20, 256, requires_grad=True), torch.randn(20, 256)
    inputs = [x, *(weight for weight in layer.parameters() if weight.requires_grad)]

    def gradients():
        return torch.autograd.grad(layer(x, torch.clone), inputs, direction)

    names, exact = list(layer.state_dict()), gradients()
    with int8_products(layer):
        assert list(layer.state_dict()) == names
        errors = [(a - b).norm() / b.norm() for a, b in zip(gradients(), exact, strict=True)]
    assert 0 < max(errors) < 0.03
    torch.testing.assert_close(gradients(), exact)
