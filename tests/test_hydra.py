"""The example for `fairseq-hydra-train`, and TensorBoard."""

import re

import pytest

from dialkpg.serialization.checkpoints import read_checkpoint
from tests.commands import USER_DIR, generate, lines, process, train
from tests.synthetic import EXAMPLES


def test_the_example_trains_without_a_warning_and_resumes(points_data, tmp_path):
    def hydra_train(updates):
        done = process(
            *("fairseq-hydra-train", "--config-dir", EXAMPLES / "hydra", "--config-name", "msam"),
            *(f"common.user_dir={USER_DIR}", f"task.data={points_data}", "checkpoint.save_dir=run"),
            *("model._name=msam_tiny", "+model.salience=linear", "common.cpu=true"),
            f"optimization.max_update={updates}",
            cwd=tmp_path,
        )
        assert done.returncode == 0, done.stderr
        assert not re.search(r"WARNING|Warning", done.stdout + done.stderr)
        return done.stdout

    hydra_train(4)
    assert "@ 4 updates)" in re.search(r"Loaded checkpoint.*", hydra_train(5))[0]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    model = tmp_path / "run" / "checkpoint_last.pt"
    assert read_checkpoint(model)[0].config.salience == "linear"
    assert len(lines(generate(points_data, model), "D")) == 3


def test_the_example_serves_tidsum_too(summary_data, tmp_path):
    process(
        *("fairseq-hydra-train", "--config-dir", EXAMPLES / "hydra", "--config-name", "msam"),
        *(f"common.user_dir={USER_DIR}", f"task.data={summary_data}", "checkpoint.save_dir=run"),
        *("task._name=tidsum", "model._name=tidsum_tiny", "criterion._name=tidsum"),
        *("optimization.max_update=4", "common.cpu=true"),
        cwd=tmp_path,
        check=True,
    )
    assert read_checkpoint(tmp_path / "run" / "checkpoint_last.pt")[0].topic_model


def test_tensorboard_gets_the_logged_figures(points_data, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    train(points_data, tmp_path, "--tensorboard-logdir", tmp_path / "tb", "--log-interval", 1)
    for tag, steps in (("train_inner", [1, 2]), ("valid", [2])):
        written = events.EventAccumulator(str(tmp_path / "tb" / tag)).Reload()
        for name in ("nll_loss", "token_chance", "salience_ratio"):
            assert [event.step for event in written.Scalars(name)] == steps
