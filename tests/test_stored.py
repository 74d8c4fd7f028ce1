"""Files that format version 1 wrote open, and give what they gave then."""

import json
import shutil
import tarfile

import pytest

from tests.commands import ROOT, generate, lines, run, scores, statistics, train, train_log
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


@pytest.fixture(scope="module", params=["msam", "tidsum"])
def method(request):
    return request.param


@pytest.fixture(scope="module")
def files(method, tmp_path_factory):
    folder = tmp_path_factory.mktemp(method)
    with tarfile.open(STORED / f"{method}.tar.xz") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def expected(method):
    return json.loads((STORED / f"{method}.json").read_text(encoding="utf-8"))


def test_each_methods_folder_and_checkpoint_give_the_same_hypotheses(files, expected):
    log = generate(files / "bin", files / "run" / "checkpoint_last.pt")
    assert lines(log, "D") == expected["hypotheses"]
    assert scores(log) == pytest.approx(expected["scores"], abs=1e-3)


@pytest.mark.parametrize("model", ["run/checkpoint_last.pt", "export", "adapter"])
def test_each_kind_of_model_gives_the_same_output(method, files, expected, model):
    command, field = {
        "msam": (["points", EXAMPLES / "points" / "test.jsonl", "--raw"], "points"),
        "tidsum": (["summarize", EXAMPLES / "summaries" / "test.jsonl"], "summary"),
    }[method]
    flags = ["--model", files / model, "--format", "jsonl", "--precision", "fp32"]
    printed = run("dialkpg", *command, *flags).splitlines()
    assert [json.loads(line)[field] for line in printed] == expected["outputs"][model]


def test_a_run_resumes_to_the_same_loss_and_only_with_its_optimizer_state(
    files, expected, tmp_path
):
    def loss(name, *flags, updates):
        shutil.copytree(files / "run", tmp_path / name)
        log = train_log(files / "bin", tmp_path / name, *flags, updates=updates)
        return statistics(log)["nll_loss"]

    updates, wanted = expected["resumed"]["updates"], expected["resumed"]["nll_loss"]
    assert loss("whole", updates=updates) == pytest.approx(wanted, abs=0.003)
    assert loss("reset", "--reset-optimizer", updates=6) != pytest.approx(wanted, abs=0.003)
