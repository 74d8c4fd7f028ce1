"""One epoch of a sample through each trainer: real tokens a second, memory and validation loss."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from fairseq.data.iterators import EpochBatchIterator

from benchmarks import inputs
from benchmarks.processes import PEERS, ROOT, WORK, Run, peers_python, run
from dialkpg.networks.bart import SHAPES, Bart, BartConfig
from dialkpg.networks.layers import Dropout
from dialkpg.networks.pretrained import load_pretrained
from fairseq_plugins.data.dataset import ConversationDataset
from fairseq_plugins.data.folder import DICTIONARY, Folder

MODEL = "facebook/bart-base"
BATCH_SIZE = 16
DROPOUT = 0.1
LEARNING_RATE = 5e-5
PLAIN_BART = ("--no-topic-prompt", "--no-topic-extractor")
# What dialkpg.allocator sets from inside, for a process that does not use it
KEPT_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


@dataclass(frozen=True)
class Result:
    speed: float  # source and target tokens a second, without padding
    peak_gb: float
    valid_loss: float | None  # bits a token

    @classmethod
    def of(cls, trained: Run, tokens: int) -> Result:
        """Timed from the first batch to the last update: loading and validation are left out."""
        start, end = trained.matching("Start iterating")[0], trained.matching("train_inner")[-1]
        losses = re.findall(r'"valid_nll_loss": "?([\d.]+)', "".join(t for _, t in trained.lines))
        loss = float(losses[-1]) if losses else None
        return cls(tokens / (end[0] - start[0]), trained.peak_gb, loss)


class Job:
    """A binarized sample, and the settings that every trainer gets."""

    def __init__(self, data: Path, task: str, batch_size: int = BATCH_SIZE) -> None:
        self.folder = Folder(data, task)
        self.batch_size = batch_size
        self.tokens = int(self._dataset("train").sizes.sum())

    def _dataset(self, split: str) -> ConversationDataset:
        columns = self.folder.columns(split)
        return ConversationDataset({name: columns[name] for name in ("source", "target")})

    def _batches(self, split: str) -> list[list[list[list[int]]]]:
        """Sources and targets, in the batches and the order that `fairseq-train` gives us."""
        data = self._dataset(split)
        sampler = data.batch_by_size(data.ordered_indices(), max_sentences=self.batch_size)
        epoch = EpochBatchIterator(data, list, sampler, seed=1).next_epoch_itr(shuffle=True)
        return [[[e["source"].tolist(), e["target"].tolist()] for e in batch] for batch in epoch]

    def _flags(self) -> list[object]:
        updates = -(-self.folder.split("train").examples // self.batch_size)
        return [
            *("--optimizer", "adam", "--weight-decay", 0.01, "--clip-norm", 1),
            *("--lr", LEARNING_RATE, "--lr-scheduler", "polynomial_decay", "--max-epoch", 1),
            *("--total-num-update", updates, "--dropout", DROPOUT, "--batch-size", self.batch_size),
            *("--no-save", "--save-dir", WORK / "run", "--log-format", "json", "--log-interval", 1),
            *([] if "valid" in self.folder.manifest.splits else ["--disable-validation"]),
        ]

    def ours(self, *flags: object, commands: Path | str = "") -> Result:
        task = self.folder.manifest.task
        method = task.replace("dialkpg", "msam")
        trained = run(
            *(Path(commands, "fairseq-train"), self.folder.path, *self._flags(), *flags),
            *("--user-dir", ROOT / "fairseq_plugins", "--task", task),
            *("--arch", f"{method}_base", "--criterion", method),
        )
        return Result.of(trained, self.tokens)

    def export(self) -> Path:
        """The same weights, batches and binarized files, where the peers can read them."""
        out, tokenizer = WORK / "job", self.folder.tokenizer
        out.mkdir(exist_ok=True)
        bart = Bart(BartConfig(tokenizer.vocabulary, SHAPES["base"], Dropout()))
        load_pretrained(bart, MODEL, tokenizer)
        torch.save(bart.embedding.weight.detach(), out / "table.pt")
        job = {"model": MODEL, "dropout": DROPOUT, "lr": LEARNING_RATE}
        batches = {split: self._batches(split) for split in ("train", "valid")}
        (out / "job.json").write_text(json.dumps(job | batches))
        for column in ("source", "target"):
            shutil.copy(self.folder.path / DICTIONARY, out / f"dict.{column}.txt")
            for file in self.folder.path.glob(f"*.{column}.*"):
                shutil.copy(file, out / file.name.replace(".", ".source-target.", 1))
        return out

    def transformers(self, job: Path, environment: dict[str, str] | None = None) -> Result:
        trained = run(peers_python(), PEERS / "transformers_train.py", job, environment=environment)
        return Result.of(trained, self.tokens)

    def fairseq(self, job: Path) -> Result:
        """In fp32, the only precision that fairseq has on a CPU."""
        trained = run(
            *(peers_python(), PEERS / "fairseq_train.py", job, job, *self._flags()),
            *("--task", "translation", "--arch", "bart_base", "-s", "source", "-t", "target"),
            *("--attention-dropout", 0, "--disable-validation", "--num-workers", 0),
        )
        return Result.of(trained, self.tokens)


def _row(name: str, result: Result, ours: Result) -> list[str]:
    loss = f"{result.valid_loss:.3f}" if result.valid_loss else ""
    ratio = f"{ours.speed / result.speed:.2f}"
    return [name, f"{result.speed:,.0f}", ratio, f"{result.peak_gb:.1f}", loss]


def against_peers(
    corpora: Path, corpus: str, batches: int, other_route: Path | None, rows: list[str]
) -> Iterator[list[str]]:
    train, valid = (inputs.dialogues(corpora / file) for file in inputs.DIALOGUE_FILES[corpus])
    splits = {"train": inputs.spread(train, batches, BATCH_SIZE), "valid": valid[:96]}
    job = Job(inputs.binarize(corpus, "tidsum", splits, "--topic-encoder", "none"), "tidsum")
    exported = job.export()
    yield [f"{corpus}, {job.tokens:,} tokens", "Tokens/s", "Ours over it", "Peak GB", "Valid loss"]
    yield _row("dialkpg", ours := job.ours(*PLAIN_BART), ours)
    contenders = {
        "transformers": lambda: job.transformers(exported),
        "transformers-kept-memory": lambda: job.transformers(exported, KEPT_MEMORY),
        "fairseq": lambda: job.fairseq(exported),
        "adapters": lambda: job.ours(*PLAIN_BART, "--lora-rank", 16, "--lr", 5e-4),
    }
    for name in rows:
        yield _row(name, contenders[name](), ours)
    if other_route:
        yield _row(
            "dialkpg, other route", job.ours(*PLAIN_BART, commands=other_route / "bin"), ours
        )


def against_plain_bart(corpora: Path, batches: int) -> Iterator[list[str]]:
    def compare(name: str, job: Job, *plain: str) -> list[str]:
        method, bart = job.ours().speed, job.ours(*plain).speed
        return [name, f"{method:,.0f}", f"{bart:,.0f}", f"{bart / method - 1:+.0%}"]

    yield ["Method", "Tokens/s", "Plain BART", "Time per token"]
    for sessions, batch_size in ((1, BATCH_SIZE), (10, 2)):
        sample = inputs.spread(inputs.topics_of(sessions, corpora), batches, batch_size)
        job = Job(inputs.binarize("topics", "dialkpg", {"train": sample}), "dialkpg", batch_size)
        plain = ("--session-encoding", "joint", "--salience", "none")
        yield compare(f"MSAM, {sessions}-session topics", job, *plain)
    train = inputs.dialogues(corpora / inputs.DIALOGUE_FILES["samsum"][0])
    splits = {"train": inputs.spread(train, batches, BATCH_SIZE)}
    data = inputs.binarize("dialogues", "tidsum", splits, "--topic-encoder", "light")
    yield compare("TIDSum", Job(data, "tidsum"), *PLAIN_BART)
