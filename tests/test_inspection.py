"""`dialkpg inspect`, and the same figures in training and preprocessing."""

import json
import logging

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from dialkpg.evaluation.inspection import Head, shuffled_salience
from dialkpg.networks.diagnostics import salience_of
from dialkpg.networks.msam import MsamConfig
from dialkpg.topic_model.collapse import log_collapse
from dialkpg.topic_model.model import LatentTopics
from tests.commands import fairseq, refusal, run, statistics, train
from tests.synthetic import EXAMPLES, network, padded, session, write_records

POINTS, SUMMARIES = (EXAMPLES / name / "train.jsonl" for name in ("points", "summaries"))


def inspect(file, model, *flags):
    flags = ["--model", model, "--json", "--precision", "fp32", *flags]
    return json.loads(run("dialkpg", "inspect", file, *flags))


def validated(data, model):
    flags = ["--path", model, "--batch-size", 3, "--valid-subset", "train"]
    return statistics(fairseq("validate", data, *flags), "train")


def test_msams_figures_equal_those_that_fairseq_logs(points_data, points_model):
    found, logged = inspect(POINTS, points_model), validated(points_data, points_model)
    assert found["loss"] == pytest.approx(logged["nll_loss"], abs=0.002)
    assert found["loss_shuffled"] != found["loss"]
    assert found["salience_ratio"] == pytest.approx(logged["salience_ratio"], abs=0.002)
    assert sum(found["gate"].values()) == pytest.approx(1)
    for level in ("token", "utterance", "session"):
        assert found["gate"][level] == pytest.approx(logged[f"{level}_share"], abs=0.002)
        for name, value in found["heads"][level].items():
            assert value == pytest.approx(logged[f"{level}_{name}"], abs=0.06)
    assert found == inspect(POINTS, points_model)
    assert "Session head" in run("dialkpg", "inspect", POINTS, "--model", points_model)


def test_tidsums_figures_equal_those_that_fairseq_logs(summary_data, summary_model):
    found, logged = inspect(SUMMARIES, summary_model), validated(summary_data, summary_model)
    assert found["loss"] == pytest.approx(logged["nll_loss"], abs=0.002)
    assert found["loss_shuffled"] != found["loss"]
    assert found["topic_entropy"] == pytest.approx(logged["topic_entropy"], abs=0.002)
    assert 0 < found["topic_spread"] <= 1
    for name, value in found["heads"]["topic"].items():
        assert value == pytest.approx(logged[f"topic_{name}"], abs=0.06)
    assert "Topic spread" in run("dialkpg", "inspect", SUMMARIES, "--model", summary_model)


@pytest.mark.parametrize(
    ("task", "flags", "heads", "has_effect"),
    [
        ("points", ["--salience", "none"], 0, False),
        ("points", ["--salience", "token"], 1, True),
        ("points", ["--salience", "linear"], 3, True),
        ("summary", ["--no-topic-prompt"], 1, False),
        ("summary", ["--no-topic-prompt", "--no-topic-extractor"], 0, False),
        ("summary", ["--single-stage-topics", 2], 1, True),
    ],
)
def test_an_ablation_has_only_its_own_figures(request, tmp_path, task, flags, heads, has_effect):
    model = train(request.getfixturevalue(f"{task}_data"), tmp_path, *flags)
    found = inspect(POINTS if task == "points" else SUMMARIES, model)
    assert len(found["heads"]) == heads
    assert (found["gate"] is not None) == ("linear" in flags)
    assert (found["shuffle_cost_error"] > 0) == has_effect


def test_salience_moves_only_among_an_examples_own_tokens():
    first, second = session([5, 6, 7], [8, 9]), session([10, 11, 12, 13])
    memory = network(MsamConfig).encode(padded(first, second))
    shuffled = shuffled_salience(memory, [0, 1])
    assert torch.equal(shuffled.values, memory.values)
    before, after = (salience_of(m).split([len(first), len(second)]) for m in (memory, shuffled))
    for own, moved in zip(before, after, strict=True):
        assert not torch.allclose(own, moved, atol=1e-3)
        assert_close(own.sort(0).values, moved.sort(0).values)


def test_chance_is_the_commonest_class():
    assert Head.of(torch.tensor([0, 0, 1, 2]), torch.tensor([1, 1, 1, 2])) == Head(50, 75)


def test_the_label_rule_is_chosen_by_flag(points_model, tmp_path):
    turns = [{"speaker": "A", "text": "Hi"}, {"speaker": "B", "text": "We open at nine"}]
    record = {"sessions": [{"turns": turns}], "points": ["We open at nine."]}
    file = write_records(tmp_path / "in.jsonl", [record])
    assert inspect(file, points_model)["heads"]["token"]["chance"] < 100
    unmarked = inspect(file, points_model, "--token-labels", "evidence")
    assert {head["chance"] for head in unmarked["heads"].values()} == {100}


def test_what_cannot_be_inspected_is_refused(points_model, summary_model, tmp_path):
    bare = write_records(tmp_path / "bare.jsonl", [{"dialogue": "A: Hi\nB: Hello"}] * 2)
    assert "no 'points'" in refusal(inspect, bare, points_model)
    assert "no 'summary'" in refusal(inspect, bare, summary_model)
    one = write_records(tmp_path / "one.jsonl", [{"dialogue": "A: Hi", "summary": "A greets."}])
    assert "a second dialogue" in refusal(inspect, one, summary_model)
    assert "for MSAM" in refusal(inspect, SUMMARIES, summary_model, "--token-labels", "paper")


@pytest.mark.parametrize(
    ("latent", "distribution", "sign"),
    [
        (torch.eye(4), torch.eye(4), None),
        (F.normalize(torch.eye(4) + 3), torch.eye(4), "nearly the same"),
        (torch.eye(4), (torch.eye(4) / 10).softmax(1), "nearly uniform"),
        (torch.eye(4), torch.eye(4)[[0] * 4], "one topic takes 100%"),
        (torch.eye(4), torch.ones(4, 1), None),
    ],
)
def test_collapsed_topics_are_reported(caplog, latent, distribution, sign):
    log_collapse(LatentTopics(latent, distribution))
    warnings = [record.message for record in caplog.records if record.levelno == logging.WARNING]
    assert [sign in message for message in warnings] == ([True] if sign else [])
