"""The shipped models' backbones as plain BART through each decoder: speed, memory and output."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean

from benchmarks import inputs
from benchmarks.processes import ROOT, WORK, run
from dialkpg.files.shipped import model_path
from dialkpg.metrics.scores import example_rouge
from dialkpg.networks.building import network_from_weights
from dialkpg.records import Session
from dialkpg.search import SUMMARY_SEARCH, SearchOptions
from dialkpg.serialization.exports import load_model, read_metadata, write_export
from dialkpg.tokenization.sequences import dialogue_source, topic_source
from dialkpg.tokenization.vocabulary import EOS, UNK

PLAIN = {
    "summary": {"prompt": False, "extractor": False, "topics": 0},
    "opendial": {"session_encoding": "joint", "salience": "none"},
}
LONG_LISTS = SearchOptions(min_len=100)  # the paper's least length
_ROOM = 1022  # tokens of a topic that plain BART can read
_FOR_SLOW_PEERS = 16  # every so many dialogues
_ONE_AT_A_TIME = 32  # every so many


@cache
def plain_bart(name: str) -> dict[str, str]:
    """A shipped model without its method's parts, in each decoder's format."""
    folders = {kind: WORK / f"{name}-{kind}" for kind in ("dialkpg", "transformers", "ctranslate2")}
    metadata, network = load_model(model_path(name))
    config, weights = replace(metadata.config, **PLAIN[name]), network.state_dict()
    kept = {key: weights[key] for key in network_from_weights(config, None).state_dict()}
    write_export(replace(metadata, config=config, topic_model=None), kept, folders["dialkpg"])
    run("dialkpg", "export", name, folders["transformers"], "--format", "transformers")
    run(
        "ct2-transformers-converter",
        *("--model", folders["transformers"], "--output_dir", folders["ctranslate2"]),
        *("--quantization", "int8", "--force"),
    )
    return {kind: str(folder) for kind, folder in folders.items()}


@dataclass(frozen=True)
class Result:
    seconds: float
    peak_gb: float
    outputs: list[list[int]]  # without special tokens

    @property
    def speed(self) -> float:
        return len(self.outputs) / self.seconds

    @property
    def length(self) -> float:
        return fmean(map(len, self.outputs))


@dataclass(frozen=True)
class Contest:
    model: str
    sources: Sequence[list[int]]
    search: SearchOptions
    one_at_a_time: bool = False

    def _run(self, module: str, *args: str) -> Result:
        (job := WORK / "contest.json").write_text(json.dumps(asdict(self) | plain_bart(self.model)))
        done = run(sys.executable, "-m", module, job, *args, environment={"PYTHONPATH": str(ROOT)})
        [(_, line)] = done.matching('{"seconds"')
        printed = json.loads(line)
        outputs = [[token for token in output if token > UNK] for output in printed["outputs"]]
        return Result(printed["seconds"], done.peak_gb, outputs)

    def ours(self, precision: str = "auto", interface: str = "command") -> Result:
        return self._run("benchmarks.dialkpg_decode", precision, interface)

    def peer(self, name: str) -> Result:
        return self._run(f"benchmarks.peers.{name}_decode")


def _of_dialogues(sessions: Sequence[Session], one_at_a_time: bool = False) -> Contest:
    tokenizer = read_metadata(model_path("summary")).tokenizer
    sources = [dialogue_source(session, tokenizer) for session in sessions]
    return Contest("summary", sources, SUMMARY_SEARCH, one_at_a_time)


def _rouge(sessions: Sequence[Session], result: Result) -> list[str]:
    tokenizer = read_metadata(model_path("summary")).tokenizer
    scores = [
        example_rouge([[text] for text in session.summaries], [tokenizer.decode(ids)], points=False)
        for session, ids in zip(sessions, result.outputs, strict=True)
    ]
    return [f"{fmean(score[name] for score in scores):.2f}" for name in ("rouge1", "rouge2")]


def _rows(
    name: str, sessions: Sequence[Session], results: dict[str, Result]
) -> Iterator[list[str]]:
    columns = ["Dialogues/s", "Ours over it", "Peak GB", "Tokens an output", "ROUGE-1", "ROUGE-2"]
    yield [f"{name}, {len(sessions):,} dialogues", *columns]
    for label, result in results.items():
        ratio = results["dialkpg"].speed / result.speed
        figures = [f"{result.speed:.1f}", f"{ratio:.2f}", f"{result.peak_gb:.2f}"]
        yield [label, *figures, f"{result.length:.1f}", *_rouge(sessions, result)]


def whole_split(file: Path) -> Iterator[list[str]]:
    contest = _of_dialogues(sessions := inputs.dialogues(file))
    results = {"dialkpg": contest.ours(), "CTranslate2": contest.peer("ctranslate2")}
    results["dialkpg, as a library"] = contest.ours(interface="library")
    return _rows(file.parent.name, sessions, results)


def against_exact(file: Path) -> Iterator[list[str]]:
    contest = _of_dialogues(sessions := inputs.dialogues(file))
    results = {"dialkpg": contest.ours(), "dialkpg, fp32": contest.ours("fp32")}
    return _rows(file.parent.name, sessions, results)


def slow_peers(file: Path) -> Iterator[list[str]]:
    contest = _of_dialogues(sessions := inputs.dialogues(file)[::_FOR_SLOW_PEERS])
    results = {"dialkpg": contest.ours(), "dialkpg, bf16": contest.ours("bf16")}
    results |= {"fairseq": contest.peer("fairseq"), "Transformers": contest.peer("transformers")}
    return _rows(file.parent.name, sessions, results)


def one_at_a_time(file: Path) -> Iterator[list[str]]:
    contest = _of_dialogues(sessions := inputs.dialogues(file)[::_ONE_AT_A_TIME], True)
    results = {"dialkpg": contest.ours(), "CTranslate2": contest.peer("ctranslate2")}
    return _rows("One at a time", sessions, results)


def long_lists(corpora: Path) -> Iterator[list[str]]:
    tokenizer = read_metadata(model_path("opendial")).tokenizer
    yield ["Topics", "Output tokens/s", "CTranslate2", "Ratio", "Peak GB", "Tokens an output"]
    for sessions in (1, 4, 10):
        sources = [topic_source(t, tokenizer).tokens for t in inputs.topics_of(sessions, corpora)]
        fitting = [[*source[:-1][:_ROOM], EOS] for source in sources[:48]]
        contest = Contest("opendial", fitting, LONG_LISTS)
        both = contest.ours(), contest.peer("ctranslate2")
        ours, theirs = (result.speed * result.length for result in both)
        yield [
            f"{len(contest.sources)} of {sessions} sessions",
            *(f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"),
            ", ".join(f"{result.peak_gb:.2f}" for result in both),
            ", ".join(f"{result.length:.0f}" for result in both),
        ]
