"""Output neither acts on a terminal, nor replaces input, nor races with another run."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dialkpg.cli.messages import printable_cells
from dialkpg.files.writing import json_line
from tests.commands import refusal, run, start

CASES = Path(__file__).parent / "cases" / "faults"
TRANSCRIPT, TABLE = CASES / "good_transcript.txt", CASES / "good_table.csv"
CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
EXTRACTIVE = ("--model", "extractive")


@pytest.mark.parametrize("format_", ["csv", "jsonl", "text"])
@pytest.mark.parametrize("command", [("points", *EXTRACTIVE), ("baseline", "origin-all")])
def test_no_format_prints_an_escape(command, format_):
    printed = run("dialkpg", *command, CASES / "escapes_in_csv_output.jsonl", "--format", format_)
    assert "title" in printed
    assert not CONTROLS.search(printed)


def test_cells_keep_their_layout_and_json_loses_nothing():
    row = printable_cells(["a\tb\r\nc\nd", "over\rwritten\x9b", 3])
    csv.writer(file := io.StringIO()).writerow(row)
    assert file.getvalue() == '"a\tb\r\nc\nd",over\ufffdwritten\ufffd,3\r\n'
    record = {"text": "é\\\x1b\x7f\x9b"}
    assert json.loads(json_line(record)) == record


def test_an_error_is_one_line_without_escapes(tmp_path):
    for file in (CASES / "escapes_in_error.csv", tmp_path / "no\x1b[31m\nsuch.csv"):
        assert not CONTROLS.search(refusal(run, "dialkpg", "points", file))


@pytest.mark.parametrize("command", ["points", "summarize"])
@pytest.mark.parametrize("flag", ["--report", "--output"])
@pytest.mark.parametrize("route", ["name", "symbolic link", "hard link", "standard input"])
def test_the_input_is_not_overwritten_by_any_name(tmp_path, monkeypatch, command, flag, route):
    chats = shutil.copy(TRANSCRIPT, tmp_path / "c.html")
    (tmp_path / "symbolic link").symlink_to(chats)
    (tmp_path / "hard link").hardlink_to(chats)
    given = {"name": chats, "standard input": "-"}.get(route, tmp_path / route)
    with chats.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert "is in the input" in refusal(run, "dialkpg", command, given, flag, chats)
    assert chats.read_bytes() == TRANSCRIPT.read_bytes()


def test_standard_input_may_replace_another_file(tmp_path, monkeypatch):
    (out := tmp_path / "out").write_text("earlier")
    with TABLE.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        run("dialkpg", "points", "-", *EXTRACTIVE, "--output", out)
    assert "14 days" in out.read_text()


def test_a_folder_that_holds_the_input_is_not_replaced(tmp_path):
    (tmp_path / "statistics.json").write_text("{}")
    (given := tmp_path / "train.jsonl").write_text("Cats purr.\n")
    for command in (
        ("build", given, "--out"),
        ("score", "--ref", given, "--hyp", given, "--line-files"),
    ):
        assert "holds the input" in refusal(run, "dialkpg", *command, tmp_path)


@pytest.mark.parametrize("flag", ["--output", "--report"])
def test_a_second_run_on_one_file_is_refused_at_its_start(tmp_path, flag):
    out = tmp_path / "out.html"
    args = (*EXTRACTIVE, flag, out, "--num-shards", 2)
    first = (sys.executable, "-m", "dialkpg", "points", "-", *args)
    with start(*first, stdin=subprocess.PIPE) as waiting:
        waiting.stdin.write(b"\n" * (1 << 20))  # more than a pipe holds, so it has begun to read
        waiting.stdin.flush()
        line = refusal(run, "dialkpg", "points", tmp_path / "unread", *args, "--shard-id", 1)
        waiting.kill()
    assert "out.html: another run is writing it" in line
    run("dialkpg", "points", TABLE, *args)  # the kill has freed it
    assert list(tmp_path.iterdir()) == [out]
