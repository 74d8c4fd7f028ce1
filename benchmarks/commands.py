"""The shipped models through the commands that users call. Times are of the whole process."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.decoding import plain_bart
from benchmarks.processes import PEERS, ROOT, WORK, run

_STARTS = 5


def against_plain_bart(corpora: Path) -> Iterator[list[str]]:
    """Plain BART's points are raw: not checked, and with no evidence."""
    topics = inputs.write_records("topics", inputs.topics(corpora)[::7])
    yield ["Command", "Shipped model", "Plain BART", "Slower by", "Peak GB"]
    for command, model, file, flags in (
        ("summarize", "summary", corpora / "samsum/test.json", ()),
        ("points", "opendial", topics, ("--raw",)),
    ):
        ours = run("dialkpg", command, file, "--model", model)
        plain = run("dialkpg", command, file, "--model", plain_bart(model)["dialkpg"], *flags)
        times = [f"{done.seconds:.1f} s" for done in (ours, plain)]
        yield [command, *times, f"{ours.seconds / plain.seconds - 1:.0%}", f"{ours.peak_gb:.2f}"]


def through_fairseq(corpora: Path) -> Iterator[list[str]]:
    """One update at a rate of 0 makes a checkpoint of the plain backbone."""
    sessions = inputs.dialogues(corpora / "samsum/test.json")
    splits = {"train": sessions[:1], "test": sessions}
    data = inputs.binarize("generate", "tidsum", splits, "--topic-encoder", "none")
    common = data, "--user-dir", ROOT / "fairseq_plugins", "--task", "tidsum"
    (checkpoint := WORK / "generate-run" / "checkpoint_last.pt").unlink(missing_ok=True)
    run(
        *("fairseq-train", *common, "--arch", "tidsum_base", "--criterion", "tidsum"),
        *("--pretrained", plain_bart("summary")["dialkpg"], "--save-dir", checkpoint.parent),
        *("--no-topic-prompt", "--no-topic-extractor", "--optimizer", "adam", "--lr", 0),
        *("--max-update", 1, "--batch-size", 1, "--disable-validation", "--stop-min-lr", -1),
        *("--no-epoch-checkpoints", "--no-save-optimizer-state"),
    )
    done = run("fairseq-generate", *common, "--path", checkpoint)
    [rate] = re.findall(r"([\d.]+) sentences/s", done.matching("sentences/s")[0][1])
    yield ["Command", "Dialogues/s, by its log", "Whole process", "Peak GB"]
    yield ["fairseq-generate", rate, f"{done.seconds:.1f} s", f"{done.peak_gb:.2f}"]


def one_dialogue(corpora: Path) -> Iterator[list[str]]:
    turns = inputs.dialogues(corpora / "samsum/test.json")[1].turns
    (file := WORK / "one.txt").write_text(
        "".join(f"{t.speaker}: {t.text}\n" for t in turns), "utf-8"
    )
    script = PEERS / "transformers_summarize.py", plain_bart("summary")["transformers"]
    commands = {
        "dialkpg summarize": ("dialkpg", "summarize", file),
        "A Transformers script": (sys.executable, *script, file),
        "dialkpg --help": ("dialkpg", "--help"),
    }
    yield ["One dialogue", f"Median of {_STARTS}"]
    for label, command in commands.items():
        yield [label, f"{median(run(*command).seconds for _ in range(_STARTS)):.2f} s"]


def many_dialogues(corpora: Path) -> Iterator[list[str]]:
    """Every tenth of the 10,000 shortest of SAMSum's training split, and all of them."""
    train = inputs.dialogues(corpora / inputs.DIALOGUE_FILES["samsum"][0])
    short = sorted(train, key=lambda session: sum(len(t.text) for t in session.turns))[:10_000]
    yield ["dialkpg summarize", "Time", "Peak GB"]
    for sample in (short[::10], short):
        done = run("dialkpg", "summarize", inputs.write_records("many", sample))
        yield [f"{len(sample):,} dialogues", f"{done.seconds:.0f} s", f"{done.peak_gb:.2f}"]
