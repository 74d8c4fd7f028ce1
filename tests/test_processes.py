"""What only a fresh process can show: imports, logging and the shell pipelines."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import ROOT, USER_DIR, lines, process, run, start
from tests.synthetic import EXAMPLES

TEST = EXAMPLES / "points" / "test.jsonl"


def without(module, entry, *args, **options):
    """Run an entry point as if `module` were not installed."""
    code = f"import sys; sys.modules[{module!r}] = None; from {entry} import main; main()"
    return process(sys.executable, "-c", code, *args, **options)


def test_help_imports_no_torch():
    assert "knowledge points" in without("torch", "dialkpg.cli", "--help").stdout


def test_points_runs_from_standard_input_without_fairseq(points_model):
    done = without(
        "fairseq", "dialkpg.cli", "points", "-", "--model", points_model, input=TEST.read_text()
    )
    assert (done.returncode, done.stderr, done.stdout.count("# ")) == (0, "", 3)


def test_preprocess_without_fairseq_names_the_command_that_installs_it():
    done = without("fairseq", "fairseq_plugins.preprocess")
    [line] = done.stderr.splitlines()
    assert (done.returncode, "dialkpg install-fairseq" in line) == (2, True)


def test_bad_input_to_preprocess_gets_one_line(tmp_path):
    (tmp_path / "bad").write_text('{"turns": 1}')
    done = process(
        "dialkpg-preprocess",
        "--task",
        "dialkpg",
        "--train",
        "bad",
        "--destdir",
        "out",
        cwd=tmp_path,
    )
    assert done.stderr == "dialkpg: error: bad, line 1: 'turns' must be a list, not a number\n"
    assert done.returncode == 2


def test_user_dir():
    assert Path(run("dialkpg", "user-dir").strip()) == USER_DIR.resolve()


def test_the_pipelines_run_from_any_folder_with_normal_logs(points_data, tmp_path):
    scripts = ROOT / "scripts"
    steps = [
        [
            scripts / "train.sh",
            points_data,
            "my run",
            12,
            "--arch",
            "msam_tiny",
            "--num-workers",
            1,
        ],
        [
            scripts / "generate.sh",
            points_data,
            "my run/checkpoint_last.pt",
            "test",
            "log",
            "--max-len-b",
            9,
        ],
        [scripts / "evaluate.sh", "points", TEST, "log"],
    ]
    for step in steps:
        done = process(*step, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "DEBUG" not in done.stdout + done.stderr
    assert len(lines((tmp_path / "log").read_text(), "D")) == 3
    rows = [line.split()[:2] for line in done.stdout.splitlines()]
    assert rows == [[name, "rouge1"] for name in ("origin-all", "origin-reply", "oracle", "log")]


@pytest.mark.parametrize("report", [[], ["--report", "report.html"]])
def test_a_closed_pipe_is_quiet_and_costs_no_report(tmp_path, report):
    reader, writer = os.pipe()
    os.close(reader)
    args = ["dialkpg", "points", EXAMPLES / "support.csv", *report]
    with start(*args, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path) as running:
        os.close(writer)
        assert (running.stderr.read(), running.wait()) == (b"", 0)
    pages = [file.read_text("utf-8") for file in tmp_path.iterdir()]
    assert ["Lovely weather" in page for page in pages] == [True] * bool(report)
