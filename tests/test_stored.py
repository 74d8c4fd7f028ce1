"""Files that format version 1 wrote open, and give what they gave then."""

import json

import pytest

from tests.commands import ROOT, generate, lines, run, scores, train
from tests.synthetic import EXAMPLES

STORED = ROOT / "tests" / "stored" / "version-1"
CHECKPOINT = STORED / "checkpoint.pt"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))


def test_the_folder_and_the_checkpoint_give_the_same_hypotheses():
    log = generate(STORED / "bin", CHECKPOINT)
    assert lines(log, "D") == EXPECTED["hypotheses"]
    assert scores(log) == pytest.approx(EXPECTED["scores"], abs=1e-3)


@pytest.mark.parametrize("model", [CHECKPOINT, STORED / "export"], ids=lambda path: path.name)
def test_a_model_gives_the_same_points(model):
    flags = ["--model", model, "--raw", "--format", "jsonl", "--precision", "fp32"]
    printed = run("dialkpg", "points", EXAMPLES / "points" / "test.jsonl", *flags)
    assert [json.loads(line)["points"] for line in printed.splitlines()] == EXPECTED["points"]


def test_training_goes_on_from_them(tmp_path):
    data, flags = STORED / "bin", ["--disable-validation"]
    assert train(data, tmp_path / "a", "--finetune-from-model", CHECKPOINT, *flags).is_file()
    assert train(data, tmp_path / "b", "--pretrained", STORED / "export", *flags).is_file()
