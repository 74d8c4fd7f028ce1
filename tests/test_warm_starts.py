"""New runs from stored models, the new parameters' own rate, and checkpoint averaging."""

import copy

import pytest
import torch
from torch.testing import assert_close

from dialkpg.serialization.checkpoints import read_checkpoint
from dialkpg.serialization.exports import load_model
from tests.commands import ROOT, generate, lines, preprocess, refusal, run, train, train_log
from tests.synthetic import EXAMPLES

STILL = ["--lr", 0, "--disable-validation"]  # the weights stay as started
OLD = ROOT / "tests" / "stored" / "version-1"


def weights(model):
    return copy.deepcopy(load_model(model)[1].state_dict())


def export(*args):
    run("dialkpg", "export", *args)


def assert_shared_weights_are_equal(first, second):
    ours, theirs = weights(first), weights(second)
    shared = ours.keys() & theirs.keys()
    assert "encoder.norm.weight" in shared
    assert_close({k: ours[k] for k in shared}, {k: theirs[k] for k in shared}, rtol=0, atol=0)


@pytest.mark.parametrize("flag", ["--finetune-from-model", "--pretrained"])
def test_msam_starts_from_another_ablation_and_resumes(points_data, tmp_path, flag):
    start = train(points_data, tmp_path / "token", "--salience", "token")
    if flag == "--pretrained":
        export(start, start := tmp_path / "export")
    flags, model = [flag, start, *STILL], tmp_path / "moe" / "checkpoint_last.pt"
    log = train_log(points_data, model.parent, *flags, updates=1)
    assert "loaded embedding, encoder, decoder, levels.token\n" in log
    assert "starting anew: levels.utterance, levels.session, gate, session_context\n" in log
    assert_shared_weights_are_equal(model, start)
    assert "starting anew" not in train_log(points_data, model.parent, *flags, updates=2)
    assert len(lines(generate(points_data, model), "D")) == 3


def test_parts_that_the_new_model_lacks_are_left_out(points_data, points_model, tmp_path):
    flags = ["--finetune-from-model", points_model, "--salience", "session", *STILL]
    log = train_log(points_data, tmp_path, *flags)
    assert "left out: levels.token, levels.utterance, gate\n" in log
    assert_shared_weights_are_equal(tmp_path / "checkpoint_last.pt", points_model)


@pytest.mark.parametrize("rank", [0, 2, 4])
def test_adapters_go_on_at_their_own_rank_and_are_merged_at_another(points_data, tmp_path, rank):
    start = train(points_data, tmp_path / "a", "--lora-rank", 2, "--salience", "none")
    flags = ["--finetune-from-model", start, "--lora-rank", rank, *STILL]
    log = train_log(points_data, tmp_path / "b", *flags)
    assert ("starting anew: adapters" in log) == (rank == 4)
    assert_shared_weights_are_equal(tmp_path / "b" / "checkpoint_last.pt", start)


@pytest.mark.parametrize("flags", [[], ["--single-stage-topics", 2]])
def test_tidsum_starts_from_an_export_of_plain_bart(summary_data, tmp_path, flags):
    bart = train(summary_data, tmp_path / "a", "--no-topic-prompt", "--no-topic-extractor")
    export(bart, tmp_path / "bart")
    model = train(summary_data, tmp_path / "b", "--pretrained", tmp_path / "bart", *flags, *STILL)
    assert_shared_weights_are_equal(model, bart)
    if flags:
        assert weights(model)["topic_words.eligible"].any()
    else:
        assert read_checkpoint(model)[0].topic_model


def test_a_model_of_another_task_or_size_is_refused(points_data, summary_model, tmp_path):
    assert "--task tidsum" in refusal(
        train, points_data, tmp_path, "--finetune-from-model", summary_model
    )
    assert "--arch of its size" in refusal(
        train, OLD / "bin", tmp_path, "--pretrained", OLD / "export", "--arch", "msam_base"
    )


def test_a_stored_model_keeps_its_settings_unless_a_flag_is_given(points_model, tmp_path):
    def settings(model):
        config = read_checkpoint(model)[0].config
        return config.unit_states, config.new_parameter_lr

    assert settings(points_model) == ("pooled", 0)
    flags = ["--finetune-from-model", OLD / "checkpoint.pt", "--disable-validation"]
    assert settings(train(OLD / "bin", tmp_path / "a", *flags)) == ("marker", 0)
    given = ["--unit-states", "pooled", "--new-parameter-lr", 0.01]
    assert settings(train(OLD / "bin", tmp_path / "b", *flags, *given)) == ("pooled", 0.01)
    assert settings(train(OLD / "bin", tmp_path / "b", *flags, *given[2:], updates=3)) == (
        "pooled",
        0.01,
    )


@pytest.mark.parametrize(("own", "step"), [(0, 1e-4), (1e-5, 1e-4), (1e-2, 1e-2)])
def test_new_parameters_move_at_the_higher_rate(points_data, points_model, tmp_path, own, step):
    flags = ["--finetune-from-model", points_model, "--lr", 1e-4, "--new-parameter-lr", own]
    before, after = weights(points_model), weights(train(points_data, tmp_path, *flags, updates=1))
    for name, rate in (("levels.token.table", step), ("encoder.norm.bias", 1e-4)):
        # Adam's first step is the rate itself.
        assert float((after[name] - before[name]).abs().max()) == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("flags", [["--optimizer", "sgd"], ["--precision", "auto", "--amp"]])
def test_an_own_rate_that_would_have_no_effect_is_refused(points_data, tmp_path, flags):
    line = refusal(train, points_data, tmp_path, *flags, "--new-parameter-lr", 0.01)
    assert "--new-parameter-lr has no effect" in line


def test_a_negative_rate_is_refused(points_data, tmp_path):
    assert "at least 0" in refusal(train, points_data, tmp_path, "--new-parameter-lr=-1")


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory, tiny_bart):
    folder = tmp_path_factory.mktemp("averaged")
    data = preprocess("dialkpg", EXAMPLES / "points", folder / "data", tokenizer=())
    flags = ["--pretrained", tiny_bart, "--lora-rank", 2, "--disable-validation", "--lr", 0.02]
    train(data, folder, *flags, "--save-interval-updates", 1, "--batch-size", 2, updates=3)
    return sorted(folder.glob("checkpoint_?_?.pt"))


@pytest.mark.parametrize("flags", [[], ["--adapter"]])
def test_an_export_of_several_checkpoints_is_their_mean(checkpoints, tmp_path, flags):
    export(*checkpoints, tmp_path / "mean", *flags)
    each = list(map(weights, checkpoints))
    assert len(each) == 3
    mean = {name: torch.stack([own[name] for own in each]).mean(0) for name in each[0]}
    assert_close(weights(tmp_path / "mean"), mean)


def test_only_models_of_one_kind_are_averaged(checkpoints, points_model, tmp_path):
    assert "cannot be averaged" in refusal(export, checkpoints[0], points_model, tmp_path / "m")
    before = checkpoints[1].read_bytes()
    assert "Not a directory" in refusal(export, *checkpoints[:2])  # OUT was forgotten
    assert checkpoints[1].read_bytes() == before
    export(*checkpoints, tmp_path / "m", "--format", "transformers")
    assert (tmp_path / "m" / "model.safetensors").is_file()
