"""ROUGE and salience labels against the `rouge-score` package, and cost at ten times the size."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks import inputs
from benchmarks.processes import PEERS, WORK, Run, run
from dialkpg.baselines.extractive import origin_all
from dialkpg.files.hub import BART_BASE
from dialkpg.metrics.scores import example_rouge
from dialkpg.records import Topic
from dialkpg.text import stemmers
from dialkpg.text.rouge import ROUGE_NAMES
from dialkpg.tokenization.salience import PAPER_THRESHOLDS, Labeller
from dialkpg.tokenization.sequences import topic_source
from dialkpg.tokenization.tokenizer import Tokenizer


def _row(
    name: str, ours: Callable[[], object], pairs: Sequence[Sequence[str]], stem: bool
) -> list[str]:
    job = {"pairs": pairs, "stem": stem, "names": ROUGE_NAMES if stem else ["rougeL"]}
    (WORK / "pairs.json").write_text(json.dumps(job))
    timed = run(sys.executable, PEERS / "rouge_score_timing.py", WORK / "pairs.json")
    theirs = float(timed.lines[-1][1])
    stemmers.rouge_score.cache_clear()
    stemmers.rouge_score()  # NLTK's import is no part of either time
    start = time.perf_counter()
    ours()
    seconds = time.perf_counter() - start
    return [name, f"{seconds:.2f}", f"{theirs:.2f}", f"{theirs / seconds:.1f}"]


def _scoring(name: str, topics: Sequence[Topic]) -> list[str]:
    texts = [(topic.points or (), origin_all(topic)) for topic in topics]
    pairs = [["\n".join(lines) for lines in pair] for pair in texts]
    return _row(name, lambda: [example_rouge([r], h, True) for r, h in texts], pairs, stem=True)


def _labelling(name: str, topics: Sequence[Topic]) -> list[str]:
    """We label tokens too; the peer gives only the utterances' and sessions' ROUGE-L."""
    tokenizer, labeller = Tokenizer.pretrained(BART_BASE), Labeller("overlap", PAPER_THRESHOLDS)
    sources = [topic_source(topic, tokenizer) for topic in topics]
    pairs = [
        [" ".join(topic.points or ()), text]
        for topic in topics
        for said in ([turn.text for turn in session.turns] for session in topic.sessions)
        for text in (*said, " ".join(said))
    ]
    return _row(name, lambda: list(map(labeller, topics, sources, strict=True)), pairs, stem=False)


def against_rouge_score(corpora: Path) -> Iterator[list[str]]:
    yield ["Job", "dialkpg, s", "rouge-score, s", "Ratio"]
    for sessions in (10, 1):
        topics = inputs.topics_of(sessions, corpora)
        yield _scoring(f"Four ROUGE scores, {len(topics)} {sessions}-session topics", topics)
        yield _labelling(f"Salience labels, {len(topics)} {sessions}-session topics", topics)


def _pipeline(corpora: Path, copies: int) -> dict[str, Run]:
    corpus, train = WORK / "scaled", WORK / "scaled" / "train.jsonl"
    runs = {"build": run("dialkpg", "build", inputs.opendialkg(corpora, copies), "--out", corpus)}
    flags = ["--task", "dialkpg", "--train", train, "--destdir", WORK / "scaled-bin"]
    runs["preprocess"] = run("dialkpg-preprocess", *flags)
    replies = run("dialkpg", "baseline", "origin-reply", train)
    (WORK / "replies.jsonl").write_text("".join(line for _, line in replies.lines))
    runs["score"] = run("dialkpg", "score", "--ref", train, "--hyp", WORK / "replies.jsonl")
    return runs


def scaling(corpora: Path) -> Iterator[list[str]]:
    yield ["Command, whole process", "OpenDialKG, s", "Ten times, s", "Ratio", "Peak GB"]
    once, tenfold = _pipeline(corpora, 1), _pipeline(corpora, 10)
    for name, small in once.items():
        large = tenfold[name]
        times = (f"{t:.1f}" for t in (small.seconds, large.seconds, large.seconds / small.seconds))
        yield [name, *times, f"{small.peak_gb:.1f}, {large.peak_gb:.1f}"]
