"""Two workers on loopback against one with `--update-freq 2`, and shards against one run."""

import json
import sys

import pytest
from torch.testing import assert_close

from dialkpg.serialization.checkpoints import read_checkpoint
from tests.commands import ROOT, process, refusal, run, start, train
from tests.synthetic import EXAMPLES

MSAM = [
    *(["--salience", mode] for mode in ("linear", "token", "utterance", "session", "none")),
    ["--session-encoding", "joint"],
    ["--salience-feed", "gold"],
    ["--lora-rank", 2],
    [],
]
TIDSUM = [["--no-topic-prompt"], ["--no-topic-extractor"], ["--single-stage-topics", 3], []]
# Adam would turn the rounding noise of a zero gradient into whole steps.
ADAM = ["--adam-eps", 1e-3]
ODD = ["--batch-size", 3, *ADAM]  # 20 topics make 7 batches

# Each worker runs every job, since a process takes longer to start than a job to run.
WORKER = """
import json, sys
from pathlib import Path
from tests.commands import train

meeting, rank, jobs = sys.argv[1:]
for data, run, flags, updates in json.loads(jobs):
    place = ["--distributed-init-method", f"file://{meeting}", "--distributed-rank", rank]
    workers = ["--distributed-world-size", 2, "--distributed-no-spawn", *place]
    train(Path(data), Path(run), *flags, *workers, updates=updates)
"""


def on_two_workers(folder, jobs):
    command = [sys.executable, "-c", WORKER, folder / "meeting"]
    workers = [start(*command, rank, json.dumps(jobs, default=str), cwd=ROOT) for rank in (0, 1)]
    try:
        for worker in workers:
            assert worker.wait(300) == 0
    finally:
        for worker in workers:
            worker.kill()


def assert_same_weights(ours, theirs):
    found, expected = (read_checkpoint(run / "checkpoint_last.pt")[1] for run in (ours, theirs))
    assert_close(found, expected, atol=1e-5, rtol=0)


def test_two_workers_make_one_workers_updates(points_data, summary_data, tmp_path):
    cases = [(points_data, flags, 1) for flags in MSAM] + [(summary_data, f, 1) for f in TIDSUM]
    cases.append((points_data, [], 2))  # one worker has a real batch and a filler in an update
    jobs = [
        (data, tmp_path / f"two{n}", [*flags, *ODD, "--update-freq", each], updates)
        for n, (data, flags, each) in enumerate(cases)
        for updates in ([5] if flags else [2, 5])  # stopped and resumed
    ]
    on_two_workers(tmp_path, jobs)
    for n, (data, flags, each) in enumerate(cases):
        train(data, tmp_path / f"one{n}", *flags, *ODD, "--update-freq", 2 * each, updates=5)
        assert_same_weights(tmp_path / f"two{n}", tmp_path / f"one{n}")


def test_the_script_starts_its_workers_and_stops_on_an_error(points_data, tmp_path):
    script, flags = ROOT / "scripts" / "train_cpus.sh", [12, "--arch", "msam_tiny"]
    done = process(script, 2, points_data, tmp_path, *flags)
    assert (done.returncode, "training on 2 devices" in done.stdout) == (0, True)
    assert read_checkpoint(tmp_path / "checkpoint_best.pt")[0].task == "dialkpg"
    done = process(script, 2, points_data, tmp_path, *flags, "--ddp-backend", "pytorch_ddp")
    assert (done.returncode, "need --ddp-backend legacy_ddp" in done.stdout) == (2, True)


@pytest.mark.parametrize("shards", [2, 6])
@pytest.mark.parametrize(("command", "format_"), [("points", "csv"), ("summarize", "jsonl")])
def test_joined_shards_are_the_whole_output(command, format_, shards):
    args = [
        "dialkpg",
        command,
        EXAMPLES / "support.csv",
        "--format",
        format_,
        "--precision",
        "fp32",
    ]
    parts = [run(*args, "--num-shards", shards, "--shard-id", n) for n in range(shards)]
    assert "".join(parts) == run(*args) not in parts
    assert "is not from 0 to 0" in refusal(run, *args, "--shard-id", 1)
