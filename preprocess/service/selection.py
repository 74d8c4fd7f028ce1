"""Which conversations are labelled, and the split of each. `splits.tsv` is the frozen result."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from dialkpg.corpus.splits import SPLITS, split_of
from dialkpg.records import Session
from preprocess.service.corpora import LOADERS

FROZEN = Path(__file__).with_name("splits.tsv")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def fingerprint(session: Session) -> str:
    return _hash(json.dumps([(turn.speaker, turn.role, turn.text) for turn in session.turns]))


def _named(valid: Collection[str], test: Collection[str]) -> Callable[[str], str]:
    return lambda group: "test" if group in test else "valid" if group in valid else "train"


def _official(group: str) -> str:
    """Only the corpus's own development part is held out: other recipes train on the rest."""
    return "train" if group.startswith("train/") else SPLITS[1 + int(_hash(group), 16) % 2]


def _log(group: str) -> str:
    return "test" if group.startswith("dev/") else _untested(group)


def _untested(group: str) -> str:
    return "valid" if split_of(group) == "valid" else "train"


@dataclass(frozen=True)
class Plan:
    sizes: tuple[int, int, int]  # the most for train, valid and test
    split_of_group: Callable[[str], str] = split_of
    whole_groups: bool = False


PLANS = {
    "twitter": Plan(
        (439, 46, 40),
        _named(
            valid={"DropboxSupport", "GoDaddyHelp", "TMobileHelp", "Delta"},
            test={"hulu_support", "Ask_WellsFargo", "SouthwestAir"},
        ),
    ),
    "ubuntu": Plan((700, 65, 35), _log),
    "doc2dial": Plan((540, 55, 25), whole_groups=True),
    "flodial": Plan((118, 12, 10), _named({"ticking"}, {"lcd_problem", "brake_problem"})),
    "star": Plan(
        (174, 16, 10),
        _named({"apartment_schedule", "ride_status"}, {"doctor_followup", "bank_balance"}),
    ),
    "taskmaster": Plan((41, 4, 5)),
    "abcd": Plan((0, 0, 45), lambda group: "test"),
    # These two share hotels or documents between conversations, so neither is tested on.
    "dstc10": Plan((107, 10, 0), _untested),
    "mtrag": Plan((100, 10, 0), _untested),
    "sharc": Plan((32, 3, 5)),
    "mts": Plan((222, 23, 15), _official),
    "aci": Plan((14, 2, 4), _official),
    "primock": Plan((7, 1, 2)),
    "qmsum": Plan((23, 3, 4), _official),
}


def _draw(groups: list[list[Session]], size: int, whole_groups: bool) -> list[Session]:
    """Whole groups while they fit, or else one session from each group in turn."""
    if not whole_groups:
        return list(filter(None, chain.from_iterable(zip_longest(*groups))))[:size]
    drawn: list[Session] = []
    for group in groups:
        if len(drawn) + len(group) <= size:
            drawn += group
    return drawn


def select(sessions: Iterable[Session], plan: Plan) -> Iterator[tuple[Session, str]]:
    distinct = {fingerprint(session): session for session in sessions if len(session.turns) > 1}
    groups = defaultdict(list)
    for _, session in sorted(distinct.items()):
        groups[session.topic or ""].append(session)
    for split, size in zip(SPLITS, plan.sizes, strict=True):
        names = sorted((name for name in groups if plan.split_of_group(name) == split), key=_hash)
        for session in _draw([groups[name] for name in names], size, plan.whole_groups):
            yield session, split


def freeze(folder: Path) -> None:
    """Write `splits.tsv`, which must not exist."""
    lines = sorted(
        f"{session.id}\t{split}\t{fingerprint(session)}\n"
        for corpus, plan in PLANS.items()
        for session, split in select(LOADERS[corpus](folder), plan)
    )
    with FROZEN.open("x", encoding="utf-8") as file:
        file.writelines(lines)


def frozen(folder: Path, corpora: Iterable[str] = LOADERS) -> Iterator[tuple[Session, str]]:
    """The selected conversations of `corpora`, each with its split."""
    rows = [line.split("\t") for line in FROZEN.read_text(encoding="utf-8").splitlines()]
    for corpus in corpora:
        sessions = {session.id: session for session in LOADERS[corpus](folder)}
        for name, split, expected in rows:
            if name.startswith(f"{corpus}:"):
                if name not in sessions or fingerprint(sessions[name]) != expected:
                    raise ValueError(f"{folder}: {name} is missing, or is not the labelled text")
                yield sessions[name], split
