"""Two epochs of a sample through each trainer: real tokens a second, memory and validation loss."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path

import torch
from fairseq.data.iterators import EpochBatchIterator

from benchmarks import inputs
from benchmarks.processes import PEERS, ROOT, WORK, Run, run
from dialkpg.files.hub import BART_BASE
from dialkpg.networks.bart import Bart
from dialkpg.networks.config import SHAPES, BartConfig, Dropout
from dialkpg.networks.pretrained import load_pretrained
from dialkpg.serialization.tasks import TASKS
from fairseq_plugins.data.dataset import ConversationDataset
from fairseq_plugins.data.folder import DICTIONARY, Folder

EPOCHS = 2
BATCH_SIZE = 16
DEFAULT_DROPOUT, BARTS_DROPOUT = Dropout(0.1), Dropout(0.1, 0.1, 0.1)
LEARNING_RATE = 5e-5
PLAIN_BART = ("--no-topic-prompt", "--no-topic-extractor")
# What dialkpg.cli.allocator sets from inside, for a process that does not use it
KEPT_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


@dataclass(frozen=True)
class Result:
    speed: float  # source and target tokens a second, without padding
    peak_gb: float
    valid_loss: float | None  # bits a token

    @classmethod
    def of(cls, trained: Run, tokens: int) -> Result:
        """The last epoch is timed. Loading, warming up and validation are left out."""
        start, end = trained.matching("Start iterating")[-1], trained.matching("train_inner")[-1]
        losses = re.findall(r'"valid_nll_loss": "?([\d.]+)', "".join(t for _, t in trained.lines))
        loss = float(losses[-1]) if losses else None
        return cls(tokens / (end[0] - start[0]), trained.peak_gb, loss)


class Job:
    """A binarized sample, and the settings that every trainer gets."""

    def __init__(
        self,
        data: Path,
        task: str,
        batch_size: int = BATCH_SIZE,
        dropout: Dropout = DEFAULT_DROPOUT,
    ) -> None:
        self.dropout = dropout
        self.folder = Folder(data, task)
        self.batch_size = batch_size
        self.tokens = int(self._dataset("train").sizes.sum())

    def _dataset(self, split: str) -> ConversationDataset:
        columns = self.folder.columns(split)
        return ConversationDataset({name: columns[name] for name in ("source", "target")})

    def _epochs(self, split: str, count: int) -> list[list[object]]:
        """Sources and targets, in the batches and the order that `fairseq-train` gives us."""
        data = self._dataset(split)
        sampler = data.batch_by_size(data.ordered_indices(), max_sentences=self.batch_size)
        epochs = EpochBatchIterator(data, list, sampler, seed=1)
        return [
            [[(e["source"].tolist(), e["target"].tolist()) for e in batch] for batch in epoch]
            for epoch in (epochs.next_epoch_itr(shuffle=True) for _ in range(count))
        ]

    def _flags(self) -> list[object]:
        updates = EPOCHS * -(-self.folder.split("train").examples // self.batch_size)
        return [
            *("--optimizer", "adam", "--weight-decay", 0.01, "--clip-norm", 1),
            *("--lr", LEARNING_RATE, "--lr-scheduler", "polynomial_decay", "--max-epoch", EPOCHS),
            *("--dropout", self.dropout.residual, "--attention-dropout", self.dropout.attention),
            *("--activation-dropout", self.dropout.activation, "--validate-interval", EPOCHS),
            *("--total-num-update", updates, "--batch-size", self.batch_size),
            *("--no-save", "--save-dir", WORK / "run", "--log-format", "json", "--log-interval", 1),
            *([] if "valid" in self.folder.manifest.splits else ["--disable-validation"]),
        ]

    def ours(self, *flags: object) -> Result:
        task = self.folder.manifest.task
        method = TASKS[task].method
        trained = run(
            *("fairseq-train", self.folder.path, *self._flags(), *flags),
            *("--user-dir", ROOT / "fairseq_plugins", "--task", task),
            *("--arch", f"{method}_base", "--criterion", method),
        )
        return Result.of(trained, self.tokens)

    @cached_property
    def exported(self) -> Path:
        """The same weights, batches and binarized files, where the peers can read them."""
        out, tokenizer = WORK / "job", self.folder.tokenizer
        out.mkdir(exist_ok=True)
        bart = Bart(BartConfig(tokenizer.vocabulary, SHAPES["base"], Dropout()))
        load_pretrained(bart, BART_BASE, tokenizer)
        torch.save(bart.embedding.weight.detach(), out / "table.pt")
        job = {"model": BART_BASE, "dropout": astuple(self.dropout), "lr": LEARNING_RATE}
        batches = {"train": self._epochs("train", EPOCHS), "valid": self._epochs("valid", 1)[0]}
        (out / "job.json").write_text(json.dumps(job | batches))
        for column in ("source", "target"):
            shutil.copy(self.folder.path / DICTIONARY, out / f"dict.{column}.txt")
            for file in self.folder.path.glob(f"*.{column}.*"):
                shutil.copy(file, out / file.name.replace(".", ".source-target.", 1))
        return out

    def transformers(self, attention: str, environment: dict[str, str] | None = None) -> Result:
        script = PEERS / "transformers_train.py"
        trained = run(sys.executable, script, self.exported, attention, environment=environment)
        return Result.of(trained, self.tokens)

    def fairseq(self) -> Result:
        """In fp32, the only precision that fairseq has on a CPU."""
        trained = run(
            *(sys.executable, PEERS / "fairseq_train.py", self.exported, self.exported),
            *("--task", "translation", "--arch", "bart_base", "-s", "source", "-t", "target"),
            *(*self._flags(), "--disable-validation", "--num-workers", 0),
        )
        return Result.of(trained, self.tokens)


def _dialogue_job(
    corpora: Path, corpus: str, batches: int, dropout: Dropout = DEFAULT_DROPOUT
) -> Job:
    train, valid = (inputs.dialogues(corpora / file) for file in inputs.DIALOGUE_FILES[corpus])
    splits = {"train": inputs.spread(train, batches, BATCH_SIZE), "valid": valid[:96]}
    data = inputs.binarize(corpus, "tidsum", splits, "--topic-encoder", "none")
    return Job(data, "tidsum", dropout=dropout)


def _table(name: str, job: Job, others: Mapping[str, Callable[[], Result]]) -> Iterator[list[str]]:
    yield [f"{name}, {job.tokens:,} tokens", "Tokens/s", "Ours over it", "Peak GB", "Valid loss"]
    ours = job.ours(*PLAIN_BART)
    for label, train in {"dialkpg": lambda: ours, **others}.items():
        result = train()
        loss = f"{result.valid_loss:.3f}" if result.valid_loss else ""
        ratio = f"{ours.speed / result.speed:.2f}"
        yield [label, f"{result.speed:,.0f}", ratio, f"{result.peak_gb:.1f}", loss]


def _transformers(job: Job) -> dict[str, Callable[[], Result]]:
    return {
        "Transformers": lambda: job.transformers("sdpa"),
        "Transformers, tuned": lambda: job.transformers("eager", KEPT_MEMORY),
    }


def against_peers(corpora: Path, corpus: str, batches: int) -> Iterator[list[str]]:
    job = _dialogue_job(corpora, corpus, batches)
    others = _transformers(job) | {
        "Transformers, eager attention alone": lambda: job.transformers("eager"),
        "fairseq's bart_base": job.fairseq,
        "dialkpg, --lora-rank 16": lambda: job.ours(*PLAIN_BART, "--lora-rank", 16, "--lr", 5e-4),
    }
    return _table(corpus, job, others)


def against_best_peer(corpora: Path, corpus: str, batches: int) -> Iterator[list[str]]:
    job = _dialogue_job(corpora, corpus, batches)
    return _table(corpus, job, _transformers(job))


def with_barts_dropout(corpora: Path, batches: int) -> Iterator[list[str]]:
    """BART's own config drops attention weights and activations too."""
    job = _dialogue_job(corpora, "samsum", batches, BARTS_DROPOUT)
    return _table("samsum, all three dropouts", job, _transformers(job))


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
