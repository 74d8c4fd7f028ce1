"""TIDSum through the commands."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

import dialkpg
from dialkpg.search import SearchOptions
from dialkpg.serialization.checkpoints import read_checkpoint
from fairseq_plugins.data.folder import Folder
from tests.commands import (
    fairseq,
    generate,
    interactive,
    lines,
    preprocess,
    refusal,
    run,
    scores,
    statistics,
    train,
    train_log,
)
from tests.synthetic import EXAMPLES, padded, write_records

SUMMARIES = EXAMPLES / "summaries"
TEST = SUMMARIES / "test.jsonl"
DIALOGUES = [json.loads(line)["dialogue"] for line in TEST.read_text().splitlines()]


@pytest.mark.parametrize("split", ["train", "test"])
def test_topics_computed_on_the_fly_equal_those_in_the_side_files(
    summary_data, summary_model, split
):
    saved, columns = (
        read_checkpoint(summary_model)[0],
        Folder(summary_data, "tidsum").columns(split),
    )
    for i in range(len(columns["source"])):
        found = saved.topic_model.label_sources(
            padded(columns["source"][i].tolist()), saved.tokenizer
        )
        assert_close(found.latent[0], columns["topic_latent"][i], atol=1e-4, rtol=0)
        assert_close(found.distribution[0], columns["topic_distribution"][i], atol=1e-4, rtol=0)


def test_every_interface_gives_the_same_summaries(summary_data, summary_model, tmp_path):
    full = ["--max-len-b", 200]
    expected = generate(summary_data, summary_model, *full)
    (tmp_path / "raw").write_text("".join(d.replace("\n", "\\n") + "\n" for d in DIALOGUES))
    ensemble = f"{summary_model}:{summary_model}"
    for model, file in ((summary_model, TEST), (summary_model, tmp_path / "raw"), (ensemble, TEST)):
        log = interactive(summary_data, model, file, *full)
        assert lines(log, "D") == lines(expected, "D")
        assert scores(log) == pytest.approx(scores(expected), abs=1e-3)
    out = run("dialkpg", "summarize", TEST, "--model", summary_model, "--precision", "fp32")
    assert out.splitlines()[1::3] == lines(expected, "D")
    found = dialkpg.load(summary_model, "fp32", "cpu").summarize([*DIALOGUES, ""])
    assert [result.summary for result in found] == [*lines(expected, "D"), ""]


def test_side_files_of_another_topic_model_are_not_used(
    summary_data, summary_model, tiny_bert, tmp_path
):
    other = preprocess("tidsum", SUMMARIES, tmp_path, "--topic-encoder", tiny_bert, "--topics", 2)
    for flags in ([], ["--score-reference"]):
        expected = scores(generate(summary_data, summary_model, *flags))
        assert scores(generate(other, summary_model, *flags)) == pytest.approx(expected, abs=1e-3)
    losses = [
        statistics(fairseq("validate", data, "--path", summary_model, "--batch-size", 2))[
            "topic_loss"
        ]
        for data in (summary_data, other)
    ]
    assert losses[0] == pytest.approx(losses[1], abs=0.002)


def test_fine_tuning_keeps_to_the_models_own_topics(summary_model, tiny_bert, tmp_path):
    flags = ["--topic-encoder", tiny_bert, "--topics", 3, "--topic-dim", 32, "--no-topic-balance"]
    other = preprocess("tidsum", SUMMARIES, tmp_path / "data", *flags)
    onward = [other, tmp_path / "run", "--finetune-from-model", summary_model]
    assert "--reuse" in refusal(train, *onward)


def test_a_loaded_model_outlives_its_file_and_searches_in_bf16(summary_model, tmp_path):
    file = Path(shutil.copy(summary_model, tmp_path))
    models = [dialkpg.load(file, precision, "cpu") for precision in ("fp32", "bf16")]
    file.write_bytes(bytes(file.stat().st_size))
    known = [json.loads(line) for line in (SUMMARIES / "train.jsonl").read_text().splitlines()]
    full, half = (model.summarize(known) for model in models)
    assert full == dialkpg.load(summary_model, "fp32", "cpu").summarize(known)
    assert sum(a == b for a, b in zip(full, half, strict=True)) >= len(known) / 2


def test_a_dialogue_over_1024_tokens_is_summarized_whole(summary_data, summary_model, tmp_path):
    chatter = "Ann: Are we still on for lunch?\n" * 200
    records = [{"dialogue": chatter + ending} for ending in DIALOGUES]
    log = interactive(summary_data, summary_model, write_records(tmp_path / "long", records))
    assert [source.count("<utterance>") for source in lines(log, "S")] == [204, 203]
    first, second = scores(log)
    assert first != second  # they differ only past the first window


@pytest.mark.parametrize(
    "flags",
    [
        ["--no-topic-prompt"],
        ["--no-topic-extractor"],
        ["--no-topic-prompt", "--no-topic-extractor"],
    ],
)
def test_the_papers_ablations(summary_data, tmp_path, flags):
    logged = statistics(train_log(summary_data, tmp_path, *flags))
    assert ("topic_loss" in logged) == ("--no-topic-extractor" not in flags)
    assert logged["loss"] == pytest.approx(
        logged["generation_loss"] + 0.75 * logged.get("topic_loss", 0), abs=0.01
    )
    model = tmp_path / "checkpoint_last.pt"
    assert read_checkpoint(model)[0].config.prompt == ("--no-topic-prompt" not in flags)
    assert lines(interactive(summary_data, model, TEST), "D") == lines(
        generate(summary_data, model), "D"
    )


def test_single_stage_learns_topics_without_a_topic_model(tmp_path):
    data = preprocess(
        "tidsum", SUMMARIES, tmp_path / "data", "--topic-encoder", "none", tokenizer=[]
    )
    assert "--single-stage-topics" in refusal(train, data, tmp_path / "run")
    flags = ["--single-stage-topics", 3]
    early = statistics(train_log(data, tmp_path / "run", *flags, updates=1))
    model = tmp_path / "run" / "checkpoint_last.pt"
    before = read_checkpoint(model)[1]["topclus.topics"].clone()
    late = statistics(train_log(data, tmp_path / "run", *flags, updates=4))
    saved, weights = read_checkpoint(model)
    assert saved.topic_model is None
    assert {"topic_loss", "topclus_loss"} <= set(late)
    assert late["loss"] < early["loss"]
    assert not torch.equal(weights["topclus.topics"], before)
    assert len(dialkpg.load(model).summarize(DIALOGUES, SearchOptions(max_len_b=5))) == 2


def test_the_topic_model_is_shown(summary_data, points_data):
    out = run("dialkpg", "topic-model", summary_data)
    assert [line[:8] for line in out.splitlines() if line.startswith("T")] == [
        "Topic 1 ",
        "Topic 2 ",
        "Topic 3 ",
    ]
    assert "  chat-" in out
    assert "no topic model" in refusal(run, "dialkpg", "topic-model", points_data)


def test_an_empty_dialogue_keeps_its_place(summary_data, summary_model, tmp_path):
    records = [{"dialogue": text, "summary": "One\ntwo."} for text in ("", DIALOGUES[0], ":")]
    write_records(tmp_path / "in" / "test.jsonl", records)
    data = preprocess(
        "tidsum", tmp_path / "in", tmp_path / "data", tokenizer=["--reuse", summary_data]
    )
    log = generate(data, summary_model)
    assert lines(log, "T") == ["One two."] * 3
    assert lines(log, "D")[1] == lines(generate(summary_data, summary_model), "D")[0]


def test_k_means_topics_and_the_moved_prompt_travel_with_the_model(tiny_bert, tmp_path):
    labels = ["--topic-encoder", tiny_bert, "--topics", 3, "--topic-method", "kmeans"]
    refused = refusal(preprocess, "tidsum", SUMMARIES, tmp_path / "no", *labels, "--topic-dim", 8)
    assert "--topic-dim does not go with" in refused
    data = preprocess("tidsum", SUMMARIES, tmp_path / "data", *labels)
    assert "above 0" in refusal(train, data, tmp_path / "run", "--topic-temperature", 0)
    flags = ["--prompt-place", "second", "--prompt-projection", "linear", "--lora-rank", 2]
    train(data, tmp_path / "run", *flags, "--topic-temperature", 0.5)
    model = train(data, tmp_path / "run", "--lora-rank", 2, updates=3)  # the rest is inherited
    assert read_checkpoint(model)[0].config.prompt_place == "second"
    run("dialkpg", "export", model, tmp_path / "export")
    search = SearchOptions(max_len_b=8)
    stored, exported = (dialkpg.load(path, "fp32") for path in (model, tmp_path / "export"))
    assert stored.summarize(DIALOGUES, search) == exported.summarize(DIALOGUES, search)
    side_files, computed = generate(data, model), interactive(data, model, TEST)
    assert scores(side_files) == pytest.approx(scores(computed), abs=1e-3)
