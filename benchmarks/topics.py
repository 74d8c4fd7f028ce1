"""OpenDialKG with its topics hidden: how well they are recovered, and at what cost."""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, harmonic_mean

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import inputs
from benchmarks.processes import run
from dialkpg.corpus.alignment import Aligner
from dialkpg.corpus.grounded import GroundedSession
from dialkpg.corpus.sources import read_grounded
from dialkpg.corpus.splits import split_of
from dialkpg.records import Session, Turn


def _grounded(file: Path) -> list[GroundedSession]:
    return [item for item in read_grounded([file]) if item.session.topic]


def _b_cubed(found: Sequence[object], sessions: Sequence[Session], tuning: bool) -> list[float]:
    """F1, precision and recall over the sessions of the training topics, or of the others."""
    pairs = [(label, (s.topic or "").casefold()) for label, s in zip(found, sessions, strict=True)]
    both, ours, theirs = Counter(pairs), Counter(found), Counter(topic for _, topic in pairs)
    scored = [pair for pair in pairs if (split_of(pair[1]) == "train") == tuning]
    precision = fmean(both[pair] / ours[pair[0]] for pair in scored)
    recall = fmean(both[pair] / theirs[pair[1]] for pair in scored)
    return [harmonic_mean([precision, recall]), precision, recall]


def _tf_idf(sessions: Sequence[Session], turns: int | None) -> list[int]:
    """Average linkage over all pairs, cut where the training topics score best."""
    texts = [" ".join(turn.text for turn in session.turns[:turns]) for session in sessions]
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    distances = (1 - (vectors @ vectors.T).toarray()).clip(0)
    tree = linkage(squareform(distances, checks=False), "average")
    cuts = (fcluster(tree, cut, "distance").tolist() for cut in np.arange(0.3, 0.95, 0.025))
    best: list[int] = max(cuts, key=lambda labels: _b_cubed(labels, sessions, tuning=True)[0])
    return best


def _group(sessions: Sequence[Session]) -> tuple[list[str], str]:
    hidden = inputs.write_records("hidden", [replace(s, topic=None) for s in sessions])
    done = run("dialkpg", "group", hidden)
    topics = [json.loads(line)["topic"] for _, line in done.lines if line.startswith("{")]
    return topics, f"{done.seconds:.0f} s, {done.peak_gb:.1f} GB"


def grouping(corpora: Path, copies: int) -> Iterator[list[str]]:
    def row(name: str, found: Sequence[object], cost: str = "") -> list[str]:
        figures = (f"{100 * x:.1f}" for x in _b_cubed(found, sessions, tuning=False))
        return [name, f"{len(sessions):,}", *figures, cost]

    yield ["Method", "Sessions", "B-cubed F1", "Precision", "Recall", "Cost"]
    sessions = [item.session for item in _grounded(corpora / inputs.OPENDIALKG)]
    yield row("TF-IDF of whole sessions", _tf_idf(sessions, None))
    yield row("TF-IDF of the first two turns", _tf_idf(sessions, 2))
    yield row("dialkpg group", *_group(sessions))
    if copies > 1:
        sessions = [item.session for item in _grounded(inputs.opendialkg(corpora, copies))]
        yield row(f"dialkpg group, {copies} renamed copies", *_group(sessions))


def alignment(corpora: Path) -> Iterator[list[str]]:
    known, rng = _grounded(corpora / inputs.OPENDIALKG), random.Random(0)
    replies = [t for item in known for t in item.session.turns if t.role == "responder"]

    def garbled(turn: Turn, share: float) -> Turn:
        return replace(turn, text=" ".join(w for w in turn.text.split() if rng.random() >= share))

    changes = {
        "Replies lose 40% of their words": lambda t: garbled(t, 0.4 * (t.role == "responder")),
        "Replies are other sessions'": lambda t: (
            rng.choice(replies) if t.role == "responder" else t
        ),
        "Replies are dropped": lambda t: t if t.role == "seeker" else None,
        "Replies are dropped; the rest loses 20%": lambda t: t.role == "seeker" and garbled(t, 0.2),
    }
    aligner = Aligner(known)
    yield [f"{len(known):,} sessions", "Right", "Wrong", "Left for review"]
    for name, change in changes.items():
        outcomes: Counter[str] = Counter()
        for item in known:
            turns = tuple(filter(None, map(change, item.session.turns)))
            topic = aligner(GroundedSession(Session("", turns), ())).topic
            outcomes["right" if topic == item.session.topic else "wrong" if topic else "left"] += 1
        yield [name, *(f"{outcomes[kind] / len(known):.1%}" for kind in ("right", "wrong", "left"))]


def points_scaling(corpora: Path) -> Iterator[list[str]]:
    """`dialkpg points --model extractive`, whole process, on 480 sessions and on 4,800."""
    sessions = [item.session for item in _grounded(corpora / inputs.OPENDIALKG)]
    yield ["Sessions", "480, s", "4,800, s", "Ratio", "Peak GB"]
    for name, topic in (("Without topics", None), ("All on one topic", "Films")):
        files = (
            inputs.write_records("points", [replace(s, topic=topic) for s in sessions[:count]])
            for count in (480, 4800)
        )
        small, large = (run("dialkpg", "points", file, "--model", "extractive") for file in files)
        times = (f"{t:.1f}" for t in (small.seconds, large.seconds, large.seconds / small.seconds))
        yield [name, *times, f"{small.peak_gb:.1f}, {large.peak_gb:.1f}"]
