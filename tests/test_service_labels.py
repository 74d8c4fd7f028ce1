"""The service corpus's answer format, checks and storage."""

import json
import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from dialkpg.records import Session, Turn
from preprocess.service import selection, store
from preprocess.service.__main__ import main
from preprocess.service.agreement import agreement, kappa
from preprocess.service.answers import read_answers
from preprocess.service.batches import write_batches
from preprocess.service.corpora import corpus_of
from preprocess.service.labels import Labelled, Private, Span
from preprocess.service.references import contract, expand

GUIDE = Path(store.__file__).with_name("GUIDE.md").read_text(encoding="utf-8")
BATCH, ANSWER, WRITTEN = re.findall(r"```text\n(.*?)```", GUIDE, re.DOTALL)
ANSWER = ANSWER.replace("# 7", "# 1")
FAN = Session(
    "twitter:0",
    tuple(
        Turn(speaker, text, "seeker" if speaker == "Customer" else "responder")
        for speaker, text in re.findall(r"^\d (\w+): (.*)", BATCH, re.MULTILINE)
    ),
)
THREAD = Session(
    "ubuntu:log:1",
    (
        Turn("zed^", "i am ada brook, and my kernel will not boot", "seeker"),
        Turn(
            "kernel", "Zed^: hold shift at boot and pick the older entry in the menu", "responder"
        ),
        Turn("ubottu", "see https://wiki.example/Boot_(old)/1.", "responder"),
    ),
)
NAMED = Labelled(THREAD, "train", private=(Private("name", Span(0, 5, 14)),))


def answer(
    work: Path, text: str, session: Session = FAN, name: str = "001.txt"
) -> tuple[list[Labelled], list[str]]:
    write_batches([(session, "train")], work / "batches")
    (work / "answers").mkdir(exist_ok=True)
    (work / "answers" / name).write_text(text, encoding="utf-8")
    return read_answers(work / "answers" / name, work / "batches")


def test_the_guides_example_resolves(tmp_path: Path) -> None:
    [item], problems = answer(tmp_path, ANSWER)
    assert not problems
    steps = "old the mode button for 5 seconds to clear it: https://kelvo.example/e14"
    assert [span.text(FAN) for span in item.points[0].evidence] == [f"H{steps}"]
    assert item.points[0].text.endswith("seconds: https://kelvo.example/e14")
    assert [p.span.text(FAN) for p in item.private] == ["55-20931", "Imre", "@imre_v", "Imre"]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("S issue 1", "S issue 9", "no turn 9"),
        ("S issue 1", "S issue", "no turn is given"),
        ("S issue 1", "S topic 1", "'topic' is not one of"),
        ("Hold the ...", "Press the ...", "occurs 0 times"),
        ("seconds: {L2}", "seconds: {L2.2}", "has 1 links"),
        ("seconds: {L2}", "seconds: https://kelvo.example/e1", "the link"),
        ("2 years if", "24 months if", "the number 24"),
        ("How do I clear", "How does Imre clear", "private string 'Imre'"),
        ("P name :: Imre", "P name :: Imr", "whole words"),
        ("P id :: 55-20931", "P credential :: E14", "S1: holds the private string"),
        ("F K2", "F K3", "no such line"),
        ("F K2 condition", "F S1 condition", "needs a false variant"),
        ("# 1", "# 2", "no answer for #1"),
    ],
)
def test_a_fault_is_reported(tmp_path: Path, old: str, new: str, problem: str) -> None:
    labelled, problems = answer(tmp_path, ANSWER.replace(old, new))
    assert not labelled
    assert problem in "\n".join(problems)


@pytest.mark.parametrize(
    ("line", "marked"), [("", ["kernel", "Zed^"]), ("P none :: kernel", ["Zed^"])]
)
def test_nicknames_are_marked_unless_cleared(tmp_path: Path, line: str, marked: list[str]) -> None:
    text = f"# 1\n{line}\nS issue 1 :: It fails.\nF S1 negation :: It works."
    [item], _ = answer(tmp_path, text, THREAD)
    assert [p.span.text(THREAD) for p in item.private] == marked


def test_packed_labels_load_as_they_were(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(store, "frozen", lambda *_: [(FAN, "train")])
    expected = answer(tmp_path, ANSWER)[0] + answer(tmp_path, WRITTEN, name="written-a.txt")[0]
    labels = tmp_path / "labels"
    assert main(["pack", str(tmp_path), "--out", str(labels)]) == 0
    assert list(store.load(tmp_path, labels=labels)) == expected
    assert "kelvo.example" not in (labels / "twitter.jsonl").read_text(encoding="utf-8")


PIECES = [t.text for t in THREAD.turns] + ["zed^", "Ada", "ADA BROOK", "kernel", "hold shift"]


@seed(0)
@settings(deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6)), st.sampled_from([" ", ", "]))
def test_references_round_trip_and_hide_the_text(pieces: list[str], separator: str) -> None:
    text = separator.join(pieces)
    parts = json.loads(json.dumps(contract(text, NAMED)))
    assert expand(parts, THREAD) == text
    own = "\n".join(part for part in parts if isinstance(part, str))
    assert not re.search(r"zed\^|ada|brook|kernel|wiki\.|older entry", own, re.IGNORECASE)


def test_agreement(tmp_path: Path) -> None:
    assert kappa([True, True, False, False], [True, False, False, False]) == pytest.approx(0.5)
    [item], _ = answer(tmp_path, ANSWER)
    scores = agreement([item], [replace(item, points=(), private=item.private[:1])])
    assert scores["F1, evidence characters"] == 0
    assert scores["F1, private spans"] == pytest.approx(0.4)
    assert scores["F1, summary words"] == 1


def test_a_changed_conversation_is_noticed(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(selection.LOADERS, "twitter", lambda _: [FAN])
    with pytest.raises(ValueError, match="twitter:0 is missing, or is not the labelled text"):
        list(selection.frozen(tmp_path, ["twitter"]))


def test_no_group_is_in_two_splits() -> None:
    folder = Path(os.environ.get("DIALKPG_DATA", "data"), "service")
    if not folder.is_dir():
        pytest.skip("DIALKPG_DATA does not name a folder with the service corpora")
    selected = list(selection.frozen(folder))
    splits = defaultdict(set)
    for session, split in selected:
        splits[corpus_of(session), session.topic].add(split)
    assert all(len(found) == 1 for found in splits.values())
    assert Counter(split for _, split in selected)["test"] == 200
