"""Kills, full disks and oversized input."""

import errno
import io
import json
import os
import shutil
import sys

import pytest
from torch.testing import assert_close

from dialkpg.pipeline import model
from dialkpg.readers import limits
from dialkpg.serialization.checkpoints import read_checkpoint
from tests.commands import process, refusal, run, train
from tests.synthetic import EXAMPLES, write_records

CHATS = EXAMPLES / "support.csv"

# Runs an entry point, and dies without any cleaning up once a file of that name is half written.
KILLED = """
import os, sys
from importlib import import_module

module, name = sys.argv.pop(1), sys.argv.pop(1)

def die(event, args):
    if event == "open" and str(args[0]).endswith(name) and "w" in (args[1] or ""):
        os.write(os.open(args[0], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), b"half")
        os._exit(9)

sys.addaudithook(die)
import_module(module).main()
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_killed_preprocess_or_export_leaves_the_earlier_folder(
    points_data, points_model, tmp_path
):
    data, exported = shutil.copytree(points_data, tmp_path / "data"), tmp_path / "model"
    run("dialkpg", "export", points_model, exported)
    splits = [a for file in EXAMPLES.glob("points/*") for a in (f"--{file.stem}", file)]
    binarize = ["--task", "dialkpg", *splits, "--sentencepiece-size", 400, "--destdir"]
    for module, last_file, args, folder in (
        ("fairseq_plugins.preprocess", "manifest.json", binarize, data),
        ("dialkpg.cli", "dialkpg.json", ["export", "--half", points_model], exported),
    ):
        before = contents(folder)
        assert (
            process(sys.executable, "-c", KILLED, module, last_file, *args, folder).returncode == 9
        )
        assert contents(folder) == before


def test_a_disk_that_fills_while_saving_costs_only_the_last_interval(
    points_data, tmp_path, monkeypatch
):
    def fill(_source, target):
        with open(target, "wb") as file:
            file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    run_, flags = tmp_path / "run", ["--save-interval-updates", 2]
    before = train(points_data, run_, *flags, updates=2).read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", fill)
        with pytest.raises(OSError, match="No space"):
            train(points_data, run_, *flags, updates=4)
    assert (run_ / "checkpoint_last.pt").read_bytes() == before
    resumed, whole = (train(points_data, f, *flags, updates=4) for f in (run_, tmp_path / "whole"))
    assert_close(read_checkpoint(resumed)[1], read_checkpoint(whole)[1], atol=0, rtol=0)


@pytest.mark.parametrize("format_", ["csv", "jsonl"])
def test_a_stopped_run_redoes_only_what_is_unfinished_or_changed(tmp_path, monkeypatch, format_):
    chats, out = tmp_path / "chats.csv", tmp_path / "out"
    chats.write_text(CHATS.read_text())
    out.write_text("earlier")
    args = ["dialkpg", "points", chats, "--format", format_]
    done, check = [], model.listed_points

    def counted(topic, *rest):
        if len(done) == 2:
            done.append("full")
            raise OSError(errno.ENOSPC, "No space left on device")
        done.append(topic.topic)
        return check(topic, *rest)

    monkeypatch.setattr(model, "listed_points", counted)
    assert "No space left" in refusal(run, *args, "--output", out)
    assert out.read_text() == "earlier"
    with (tmp_path / ".out.journal").open("a") as journal:
        journal.write('\n{"cut": ')
    chats.write_text(CHATS.read_text().replace("12 characters", "14 characters"))
    assert run(*args, "--output", out) == ""
    assert done == ["Refund", "Password", "full", "Password", "Delivery", "Lovely weather"]
    assert out.read_bytes().decode() == run(*args)
    assert sorted(contents(tmp_path)) == ["chats.csv", "out"]


def test_the_output_cannot_replace_the_input(tmp_path):
    chats = shutil.copy(CHATS, tmp_path)
    for given in (chats, tmp_path):
        assert "is in the input" in refusal(run, "dialkpg", "points", given, "--output", chats)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"dialogue": "A: word\n" * 700_000}, "5,600,000 characters is over the limit"),
        ({"turns": [{"text": "word " * 600_000}] * 2}, "characters is over the limit"),
        ({"turns": [{"text": "Hi"}] * 100_001}, "100,001 turns is over the limit"),
    ],
)
def test_too_long_a_conversation_is_refused_with_its_place(tmp_path, record, message):
    chats = write_records(tmp_path / "chats.jsonl", [{"dialogue": "A: Hi"}, record])
    line = refusal(run, "dialkpg", "summarize", chats)
    assert "chats.jsonl, line 2: a conversation of" in line
    assert message in line


@pytest.mark.parametrize(
    ("form", "unit", "count", "cause"),
    [
        ("{}", "", 0, "over 1,000,000,000 bytes"),
        ("{}", "A: Hi\nB: Ho\n", 60_000, "turns is over the limit"),
        ("A: {}", "word ", 20_000_000, "characters is over the limit"),
        ("speaker,text\nA,{}", "word ", 20_000_000, "characters is over the limit"),
        ('{{"turns": [{{"text": "{}"}}]}}', "word ", 20_000_000, "characters is over the limit"),
        ("{}", "[", 20_000_000, "nested too deeply"),
    ],
)
def test_each_limit_holds_under_a_cap_on_memory_and_time(tmp_path, form, unit, count, cause):
    """The caps are there to stop a runaway, and lie far above what a refusal needs."""
    (chats := tmp_path / "chats").write_text(form.format(unit * count))
    if not count:
        os.truncate(chats, limits.FILE_BYTES + 1)
    done = process("bash", "-c", 'ulimit -v 2000000 -t 60; dialkpg summarize "$0"', chats)
    chats.unlink()
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (2, 1, True), (
        done.stderr
    )


def test_a_stream_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"A: Hi\n" * 20)))
    assert "standard input: over 100 bytes" in refusal(run, "dialkpg", "points", "-")


def test_nesting_is_read_to_500_levels_and_refused_far_past_them(tmp_path):
    def nested(levels):
        record = json.dumps({"dialogue": "A: Hi", "more": "X"})
        (tmp_path / "a.json").write_text(record.replace('"X"', "[" * levels + "]" * levels))
        return run("dialkpg", "baseline", "origin-all", tmp_path / "a.json")

    assert "Hi" in nested(500)
    assert "nested too deeply" in refusal(nested, 1_000_000)
