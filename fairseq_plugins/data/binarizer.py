"""Records to a binarized folder: tokens first, then each task's side-files."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from dialkpg.errors import InputError
from dialkpg.networks.precision import autocast, default_device
from dialkpg.records import Session, Topic
from dialkpg.tokenization.salience import CLASSES, Labeller
from dialkpg.tokenization.sequences import (
    dialogue_source,
    reference,
    reference_target,
    spoken_text,
    topic_source,
)
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.topic_model import report
from dialkpg.topic_model.collapse import log_collapse
from dialkpg.topic_model.discovery import DiscoverySettings, discover, label_all
from dialkpg.topic_model.model import LatentTopics, TopicModel
from fairseq_plugins.data.dictionary import TextDictionary
from fairseq_plugins.data.folder import (
    DICTIONARY,
    TOKENIZER,
    Folder,
    Manifest,
    Split,
    fingerprint,
    write_column,
)

logger = logging.getLogger(__name__)

Columns = dict[str, Any]  # a column's name, and its item for each example


def texts(records: Sequence[Topic | Session]) -> Iterator[str]:
    """What a tokenizer learns from."""
    for record in records:
        named = isinstance(record, Session)
        yield from (f"{t.speaker}: {t.text}" if named else t.text for t in record.turns)
        yield from reference(record) or ()


def _targets(split: str, records: Sequence[Topic | Session], tokenizer: Tokenizer) -> Columns:
    """The target column. A test split may do without references, but only as a whole."""
    if not any(turn.text for record in records for turn in record.turns):
        raise InputError(f"{records[0].place}: nothing is said here or in any later record")
    if split == "test" and all(reference(record) is None for record in records):
        return {}
    return {"target": [reference_target(r, tokenizer, f"the {split} split") for r in records]}


def points_columns(
    split: str, topics: Sequence[Topic], tokenizer: Tokenizer, labeller: Labeller
) -> Columns:
    columns: Columns = {"source": [], **_targets(split, topics, tokenizer)}
    for topic in topics:
        source = topic_source(topic, tokenizer)
        columns["source"].append(source.tokens)
        if "target" in columns:
            for level, labels in labeller(topic, source).items():
                columns.setdefault(f"{level}_salience", []).append(labels)
    for level, classes in CLASSES.items():
        if counts := Counter(chain(*columns.get(f"{level}_salience", ()))):
            shares = " / ".join(f"{counts[c] / counts.total():.1%}" for c in range(classes))
            logger.info("%s: %s salience classes hold %s", split, level, shares)
    return columns


def summary_columns(split: str, sessions: Sequence[Session], tokenizer: Tokenizer) -> Columns:
    sources = [dialogue_source(session, tokenizer) for session in sessions]
    return {"source": sources, **_targets(split, sessions, tokenizer)}


def add_latent_topics(
    folder: Path,
    splits: Mapping[str, Columns],
    train: Sequence[Session],
    tokenizer: Tokenizer,
    origin: Folder | DiscoverySettings,
    precision: str,
) -> None:
    """Fit a topic model on `train` or copy another folder's, and add the topic columns."""
    spoken = {name: [spoken_text(s, tokenizer) for s in c["source"]] for name, c in splits.items()}
    device, labels = default_device(), dict[str, LatentTopics]()
    if isinstance(origin, Folder):
        shutil.copytree(origin.path / report.FOLDER, folder / report.FOLDER)
        model = TopicModel.load(folder / report.FOLDER)
    else:
        with autocast(precision, device):
            found = discover(spoken["train"], origin, device)
        model, labels["train"] = found.model, found.labels
        topics = found.report([session.id for session in train], spoken["train"])
        model.save(folder / report.FOLDER)
        report.write_report(folder / report.FOLDER, topics)
        logger.info("topics hold %s", " / ".join(f"{topic.share:.1%}" for topic in topics))
        if log_collapse(found.labels) and origin.method == "topclus":
            logger.info("--topic-method kmeans gives centred latents")
    for name, columns in splits.items():
        with autocast(precision, device):
            own = labels.get(name) or label_all(model, spoken[name], device)
        columns.update(topic_latent=own.latent, topic_distribution=own.distribution)


def write_folder(
    folder: Path,
    task: str,
    splits: Mapping[str, Columns],
    tokenizer: Tokenizer,
    labels: dict[str, Any],
) -> None:
    written = {}
    for name, columns in splits.items():
        for column, items in columns.items():
            write_column(folder, name, column, items)
        written[name] = Split(
            len(columns["source"]), list(columns), fingerprint(folder, name, columns)
        )
        tokens = sum(map(len, chain(columns["source"], columns.get("target", ()))))
        logger.info("%s: %d examples, %d tokens", name, written[name].examples, tokens)
    counts = Counter(chain(*splits.get("train", {}).get("source", ())))
    TextDictionary.count_pieces(tokenizer, counts).save(str(folder / DICTIONARY))
    (folder / TOKENIZER).write_text(tokenizer.definition, encoding="utf-8")
    Manifest(task, written, labels).write(folder)
