"""Through `fairseq-generate`, `fairseq-interactive` and `dialkpg points`."""

import json
import os
import shutil

import pytest
import torch

import dialkpg
from dialkpg.text.point_lists import split_points
from fairseq_plugins import generator
from tests.commands import fairseq, generate, interactive, lines, preprocess, refusal, run, scores
from tests.synthetic import EXAMPLES, write_records

TRAIN, TEST = (EXAMPLES / "points" / f"{split}.jsonl" for split in ("train", "test"))
STOCK = "using fairseq's generator"


def test_one_line_of_real_text_for_each_of_20_inputs(points_data, points_model, tmp_path):
    log = generate(points_data, points_model, "--gen-subset", "train")
    assert STOCK not in log
    assert len(lines(log, "D")) == 20
    assert lines(log, "H") == lines(log, "D")
    assert lines(log, "S")[0].startswith(
        "<session> <utterance> <seeker> Can I send these shoes back?"
    )
    assert (
        lines(log, "T")[0]
        == "Items can be returned within 30 days. <point> Return shipping is free."
    )
    (tmp_path / "log").write_text(log)
    scored = run("dialkpg", "score", "--ref", TRAIN, "--hyp", tmp_path / "log")
    assert f"Generate train with beam=4: {scored}" in log


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--beam", 3, "--nbest", 3, "--lenpen", 2, "--no-repeat-ngram-size", 2],
        ["--min-len", 30, "--unnormalized"],
        ["--early-stop", "--repeat-points"],
    ],
)
def test_our_search_and_the_stock_one_read_the_flags_alike(points_data, points_model, flags):
    ours = generate(points_data, points_model, *flags)
    ensemble = generate(points_data, os.pathsep.join([str(points_model)] * 2), *flags)
    assert (STOCK in ours, STOCK in ensemble) == (False, True)
    assert lines(ours, "D") == lines(ensemble, "D")
    assert scores(ours) == pytest.approx(scores(ensemble), abs=1e-3)


def test_the_tasks_search_defaults_yield_to_explicit_flags(points_data, points_model, monkeypatch):
    seen, search = [], generator.beam_search
    monkeypatch.setattr(
        generator, "beam_search", lambda *args: seen.append(args[3]) or search(*args)
    )
    for flags in ([], ["--beam", 5, "--max-len-b", 200, "--early-stop", "--repeat-points"]):
        fairseq("generate", points_data, "--path", points_model, *flags)
    assert [(o.beam, o.max_len_b, o.no_early_stop, o.repeat_points) for o in seen] == [
        (4, 1000, True, False),
        (5, 200, False, True),
    ]


@pytest.mark.parametrize(
    "flags",
    [
        ["--sampling", "--nbest", 4],
        ["--temperature", 3],
        ["--diverse-beam-groups", 4, "--diverse-beam-strength", 9, "--nbest", 4],
        ["--prefix-size", 3],
        ["--score-reference"],
    ],
)
def test_options_that_our_search_lacks_take_effect(points_data, points_model, flags):
    log = generate(points_data, points_model, *flags)
    plain = generate(points_data, points_model, *(["--nbest", 4] if "--nbest" in flags else []))
    assert STOCK in log
    assert len(scores(log)) == len(scores(plain))
    assert scores(log) != pytest.approx(scores(plain), abs=1e-3)


@pytest.mark.parametrize("flag", ["--print-alignment", "--retain-dropout"])
def test_options_that_cannot_work_are_refused(points_data, points_model, flag):
    assert f"{flag} does not work" in refusal(generate, points_data, points_model, flag)


def test_shards_add_up_to_the_whole(points_data, points_model):
    shards = [
        generate(points_data, points_model, "--batch-size", 1, "--num-shards", 2, "--shard-id", n)
        for n in (0, 1)
    ]
    assert [len(lines(shard, "D")) for shard in shards] == [2, 1]
    assert lines("".join(shards), "D") == lines(generate(points_data, points_model), "D")


def test_output_depends_on_neither_references_nor_batch_mates(points_data, points_model, tmp_path):
    records = [json.loads(line) | {"points": None} for line in TEST.read_text().splitlines()]
    write_records(tmp_path / "in" / "test.jsonl", records)
    bare = preprocess(
        "dialkpg", tmp_path / "in", tmp_path / "bare", tokenizer=["--reuse", points_data]
    )
    alone, together = (
        generate(bare, points_model, "--batch-size", 1),
        generate(points_data, points_model),
    )
    assert lines(alone, "D") == lines(together, "D")
    assert scores(alone) == pytest.approx(scores(together), abs=1e-4)


def test_every_interface_gives_the_same_points(points_data, points_model, tmp_path):
    full = ["--max-len-b", 1000]
    expected = lines(generate(points_data, points_model, *full), "D")
    (tmp_path / "typed").write_text(TEST.read_text() + "\n")  # with a blank last line
    assert lines(interactive(points_data, points_model, tmp_path / "typed", *full), "D") == expected

    lists = [tuple(dict.fromkeys(split_points(line))) for line in expected]
    flags = ["--model", shutil.copy(points_model, tmp_path), "--precision", "fp32", "--raw"]
    out = run("dialkpg", "points", TEST, *flags, "--format", "jsonl").splitlines()
    assert [tuple(json.loads(line)["points"]) for line in out] == lists
    assert run("dialkpg", "points", TEST, *flags).startswith(
        f"# Laptop warranty\n- {lists[0][0]}\n"
    )
    records = [*map(json.loads, TEST.read_text().splitlines()), ""]
    found = dialkpg.load(points_model, "fp32", "cpu").points(records, raw=True)
    assert [result.points for result in found] == [*lists, ()]


def test_interactive_takes_constraints_and_names_a_bad_line(points_data, points_model, tmp_path):
    first = TEST.read_text().splitlines()[0]
    (tmp_path / "in").write_text(f"\n{first}\tzebra\n")
    log = interactive(
        points_data, points_model, tmp_path / "in", "--constraints", "--buffer-size", 2
    )
    assert "zebra" in lines(log, "D")[0]
    assert "\nD-1\t" in log  # the blank line keeps its number
    (tmp_path / "in").write_text(f"{first}\nhello\n")
    assert "input line 2: not valid JSON" in refusal(
        interactive, points_data, points_model, tmp_path / "in"
    )


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_unusable_models_are_refused_and_run_no_code(points_model, tmp_path):
    torch.save({"model": RunsCode(str(tmp_path / "ran"))}, tmp_path / "code.pt")
    (tmp_path / "cut.pt").write_bytes(points_model.read_bytes()[:100_000])
    torch.save({"model": {}}, tmp_path / "other.pt")
    causes = {
        "code": "holding code",
        "cut": "cut short",
        "other": "not trained with",
        "no": "No such",
    }
    for name, cause in causes.items():
        assert cause in refusal(run, "dialkpg", "points", TEST, "--model", tmp_path / f"{name}.pt")
    assert not (tmp_path / "ran").exists()
    assert "trained for 'points'" in refusal(
        run, "dialkpg", "summarize", TEST, "--model", points_model
    )
