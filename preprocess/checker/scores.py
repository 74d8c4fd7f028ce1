"""AUC and accuracy, as Markdown tables with a column for each model."""

import random
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from dialkpg.knowledge.checker import CONFLICTS, ENTAILS, SUPPORTED, Checker
from preprocess.checker.claims import Claim
from preprocess.checker.relations import Pair, minimal_edits
from preprocess.checker.support import TRUE_POINT, TRUE_SENTENCE

type Row = tuple[str, str]  # what is measured, and its figures


def _figures(yes: np.ndarray, no: np.ndarray, threshold: float) -> str:
    auc = roc_auc_score([1] * len(yes) + [0] * len(no), np.concatenate([yes, no]))
    return f"{auc:.3f} / {(yes >= threshold).mean():.0%} / {(no < threshold).mean():.0%}"


def _support(checker: Checker, claims: Sequence[Claim]) -> Iterator[Row]:
    """Each kind of false claim, against the true claims that it was made from."""
    chances = np.array(checker.support([claim[:2] for claim in claims]))
    kinds = np.array([claim.kind for claim in claims])
    true_kinds = {
        "added retraction": "beside a retraction",
        "against a bare answer": "from a bare answer",
    }
    labelled = [f"{TRUE_POINT}:", f"{TRUE_SENTENCE}:"]
    false_kinds = {claim.kind for claim in claims if not claim.holds}
    for kind in labelled + sorted(false_kinds, key=lambda kind: (":" not in kind, kind)):
        source = TRUE_SENTENCE if kind.startswith(TRUE_SENTENCE) else TRUE_POINT
        yes = chances[kinds == true_kinds.get(kind, source)]
        no = chances[np.strings.startswith(kinds, kind)]
        if len(yes) and len(no):
            name = f"{kind} all" if kind in labelled else kind
            yield f"{name} ({len(yes)}, {len(no)})", _figures(yes, no, SUPPORTED)


def _relations(checker: Checker, pairs: Sequence[Pair]) -> Iterator[Row]:
    claims = [claim for pair in pairs for claim in pair.claims()]
    entails, conflicts = np.array(checker.relations([claim[:2] for claim in claims])).T
    labels = np.array([pair.label for pair in pairs])
    for name, chances, truth, threshold in (
        ("A entails B", entails, np.array([claim.holds for claim in claims]), ENTAILS),
        ("same: the lower way", entails.reshape(-1, 2).min(1), labels == "same", ENTAILS),
        ("conflict: the mean", conflicts.reshape(-1, 2).mean(1), labels == "conflict", CONFLICTS),
    ):
        yes, no = chances[truth], chances[~truth]
        yield f"{name} ({len(yes)}, {len(no)})", _figures(yes, no, threshold)


def _edits(checker: Checker, pairs: Sequence[Pair]) -> Row:
    """Conflicts in nearly the same words, against the pairs of different facts."""
    edits = [p for p in minimal_edits(pairs, random.Random(0)) if p.label == "conflict"]
    both = [*edits, *(pair for pair in pairs if pair.label == "different")]
    found = checker.relations([claim[:2] for pair in both for claim in pair.claims()])
    yes, no = np.split(np.array(found)[:, 1].reshape(-1, 2).mean(1), [len(edits)])
    return f"conflict: minimal edits ({len(yes)}, {len(no)})", _figures(yes, no, CONFLICTS)


def report(checkers: Mapping[str, Checker], claims: Sequence[Claim], pairs: Sequence[Pair]) -> str:
    columns = [
        dict([*_support(c, claims), *_relations(c, pairs), _edits(c, pairs)])
        for c in checkers.values()
    ]
    rows = [["Test (yes, no)", *checkers], ["---"] * (len(columns) + 1)]
    rows += [[name, *(column[name] for column in columns)] for name in columns[0]]
    legend = "Each cell: AUC / accuracy where the answer is yes / where it is no"
    return "\n".join([legend, "", *(f"| {' | '.join(row)} |" for row in rows)])
