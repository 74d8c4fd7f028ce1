import json
import pickle
import shutil

import pytest

from dialkpg.tokenization.salience import PAPER_THRESHOLDS
from fairseq_plugins.data.dataset import ConversationDataset
from fairseq_plugins.data.folder import Folder
from tests.commands import generate, preprocess, refusal, run, train
from tests.synthetic import EXAMPLES, write_records

POINTS = EXAMPLES / "points"
GOOD = {"dialogue": "A: hello there\nB: cats purr", "points": ["Cats purr."]}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_folder_describes_itself_and_prints_histograms(tmp_path):
    log = run(
        *("dialkpg-preprocess", "--task", "dialkpg", "--valid", POINTS / "train.jsonl"),
        *("--destdir", tmp_path, "--token-labels", "paper", "--thresholds", "paper"),
    )
    assert all(f"valid: {level} salience classes hold" in log for level in ("token", "session"))
    folder = Folder(tmp_path, "dialkpg")
    thresholds = {level: list(pair) for level, pair in PAPER_THRESHOLDS.items()}
    assert folder.manifest.labels == {"token_rule": "paper", "thresholds": thresholds}
    columns = folder.columns("valid")
    assert columns["token_salience"].sizes.tolist() == columns["source"].sizes.tolist()
    assert folder.tokenizer.decode_parts(columns["target"][0].tolist(), "point") == [
        "Items can be returned within 30 days.",
        "Return shipping is free.",
    ]


def test_a_second_run_replaces_the_first_with_the_same_bytes(summary_data, tiny_bert, tmp_path):
    shutil.copytree(summary_data, tmp_path / "out")
    (tmp_path / "out" / "train.stale.bin").touch()
    flags = ["--topic-encoder", tiny_bert, "--topics", 3, "--topic-dim", 32]
    preprocess("tidsum", EXAMPLES / "summaries", tmp_path / "out", *flags)
    assert contents(tmp_path / "out") == contents(summary_data)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"turns": [{"speaker": "A"}]}, "valid.jsonl, line 2, turn 1: 'text' is missing"),
        ({"dialogue": "A: x"}, "valid.jsonl, line 2: no 'points', which the valid split needs"),
        (GOOD | {"points": ["cats " * 2000]}, "valid.jsonl, line 2: the reference has"),
    ],
)
def test_bad_input_leaves_no_folder_and_spares_an_earlier_one(
    tmp_path, points_data, record, message
):
    write_records(tmp_path / "in" / "train.jsonl", [GOOD])
    write_records(tmp_path / "in" / "valid.jsonl", [GOOD, record])
    write_records(tmp_path / "in" / "test.jsonl", [GOOD])
    shutil.copytree(points_data, tmp_path / "old")
    for out in ("new", "old"):
        assert message in refusal(preprocess, "dialkpg", tmp_path / "in", tmp_path / out)
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["in", "old"]
    assert contents(tmp_path / "old") == contents(points_data)


def test_adding_a_split_does_not_cost_the_others(tmp_path, points_data):
    out = shutil.copytree(points_data, tmp_path / "out")
    message = refusal(preprocess, "dialkpg", tmp_path, out, "--test", POINTS / "test.jsonl")
    assert "its train split would be lost" in message
    assert contents(out) == contents(points_data)


def test_a_folder_with_the_users_own_files_is_never_replaced(tmp_path, points_data):
    shutil.copytree(points_data, tmp_path / "out")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert "holds other files (notes.txt)" in refusal(
        preprocess, "dialkpg", POINTS, tmp_path / "out"
    )
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--topics", 3], "--topics does not go with --task dialkpg"),
        (["--reuse", "x"], "--sentencepiece-size does not go with --reuse"),
        (["--test", "absent.jsonl"], "absent.jsonl: No such file"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, flags, message):
    assert message in refusal(preprocess, "dialkpg", POINTS, tmp_path, *flags)


@pytest.mark.parametrize(("task", "name"), [("dialkpg", "points"), ("tidsum", "summaries")])
def test_reuse_gives_a_new_split_the_same_tokens_and_labels(
    tmp_path, points_data, summary_data, task, name
):
    origin = points_data if task == "dialkpg" else summary_data
    test = EXAMPLES / name / "test.jsonl"
    run(
        "dialkpg-preprocess",
        "--task",
        task,
        "--test",
        test,
        "--reuse",
        origin,
        "--destdir",
        tmp_path,
    )
    assert Folder(tmp_path, task).split("test") == Folder(origin, task).split("test")


def test_mismatched_folders_are_named(tmp_path, points_data, points_model):
    data = shutil.copytree(points_data, tmp_path / "data")
    assert "preprocessed for --task dialkpg" in refusal(train, data, tmp_path, "--task", "tidsum")
    assert "no split 'dev'" in refusal(generate, data, points_model, "--gen-subset", "dev")
    labels = data / "test.session_salience.bin"
    labels.write_bytes(bytes([labels.read_bytes()[0] ^ 1]) + labels.read_bytes()[1:])
    assert "from another corpus; preprocess again" in refusal(generate, data, points_model)
    for suffix in ("bin", "idx"):
        shutil.copy(data / f"valid.token_salience.{suffix}", data / f"test.token_salience.{suffix}")
    assert "from another corpus" in refusal(generate, data, points_model)
    manifest = json.loads((data / "manifest.json").read_text())
    (data / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))
    assert "upgrade dialkpg" in refusal(generate, data, points_model)


def test_datasets_can_go_to_spawned_workers(points_data):
    dataset = ConversationDataset(Folder(points_data, "dialkpg").columns("train"))
    assert pickle.loads(pickle.dumps(dataset))[3]["source"].equal(dataset[3]["source"])
