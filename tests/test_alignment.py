"""`dialkpg build` on FaithDial, Wizard of Wikipedia and session records."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg.corpus.splits import SPLITS, assign_splits
from dialkpg.readers import parse_topics, read_rows
from tests.commands import refusal, run
from tests.synthetic import write_records

WIZARD = {
    "Owl": ("I saw something fly past my barn last night", "Owls hunt mice at night."),
    "Jazz": ("My uncle played the trumpet in a little club", "Jazz began in the south."),
    "Acid jazz": ("Which music did they play in those London bars", "Acid jazz mixes in funk."),
}


def wizard_file(tmp_path):
    sessions = [
        {
            "chosen_topic": topic,
            "dialog": [
                {"speaker": "0_Apprentice", "text": question},
                {"speaker": "1_Wizard", "text": fact, "checked_sentence": {"chosen_0": fact}},
                {"speaker": "1_Wizard", "text": "Bye", "checked_sentence": {}},
                {
                    "speaker": "1_Wizard",
                    "text": "Now",
                    "checked_sentence": {"x": "no_passages_used"},
                },
            ],
        }
        for topic, (question, fact) in WIZARD.items()
    ]
    (tmp_path / "wow.json").write_text(json.dumps(sessions))
    return tmp_path / "wow.json"


def reply(history, text, original=None):
    return {"history": history, "response": text, "knowledge": text, "original_response": original}


FAITHDIAL = [
    [
        reply([WIZARD["Owl"][0]], "Some birds are nocturnal."),
        reply([WIZARD["Owl"][0], "Some birds are nocturnal.", "Oh?"], "Barns shelter birds."),
    ],
    [reply(["Any funky tips?"], "Acid jazz grew out of clubs.")],
    [reply(["=Do owls like jazz?"], "Birds can hear music.")],
]


def built(tmp_path, *args):
    run("dialkpg", "build", *args, "--out", tmp_path / "out")
    files = [tmp_path / "out" / f"{split}.jsonl" for split in SPLITS]
    return {
        t.topic: t.points for f in files if f.stat().st_size for t in parse_topics(read_rows(f))
    }


def test_wizard_of_wikipedia_has_its_own_topics(tmp_path):
    assert built(tmp_path, wizard_file(tmp_path)) == {t: (f,) for t, (_, f) in WIZARD.items()}


@pytest.mark.parametrize("layout", ["official", "rows"])
def test_faithdial_is_aligned_by_utterances_then_topic_words_then_review(tmp_path, layout):
    records = [{"utterances": replies} for replies in FAITHDIAL]
    if layout == "rows":
        records = [r | {"dialog_idx": n} for n, replies in enumerate(FAITHDIAL) for r in replies]
    args = [write_records(tmp_path / "fd.jsonl", records), "--align-to", wizard_file(tmp_path)]
    aligned = {
        "Owl": ("Some birds are nocturnal.", "Barns shelter birds."),
        "Acid jazz": ("Acid jazz grew out of clubs.",),
    }
    assert built(tmp_path, *args) == aligned

    review = tmp_path / "out" / "review.csv"
    with review.open(encoding="utf-8-sig", newline="") as file:
        header, question = csv.reader(file)
    assert question[1:3] == ["", "Owl | Jazz"]
    question[1] = "Hearing"
    with review.open("w", newline="") as file:  # as a European spreadsheet saves it
        csv.writer(file, delimiter=";").writerows([map(str.title, header), [], question])
    for _ in range(2):  # the answer outlasts the build that used it
        assert built(tmp_path, *args) == aligned | {"Hearing": ("Birds can hear music.",)}


def test_own_records_without_topics_are_grouped_and_merged(tmp_path):
    said = [
        ("How long do refunds take?", "Refunds take 14 days."),
        ("When does my refund arrive?", "It takes 14 days to get a refund."),
        ("Can I bring my dog on the ferry?", "Dogs may travel on deck."),
    ]
    records = [{"turns": [{"text": q}, {"text": a, "knowledge": a}]} for q, a in said]
    points = sorted(built(tmp_path, write_records(tmp_path / "own.jsonl", records)).values())
    assert list(map(len, points)) == [1, 1]
    table = json.loads((tmp_path / "out" / "statistics.json").read_text())
    assert sum(table[split]["turns"] for split in SPLITS) == 6
    assert table["left out"] == {"duplicate facts": 1}


def test_what_cannot_be_built_is_named(tmp_path):
    file = write_records(tmp_path / "a.jsonl", [{"dialogue": "A: hello"}])
    assert "no session has knowledge" in refusal(built, tmp_path, file)
    assert "no session has a topic" in refusal(built, tmp_path, file, "--align-to", file)
    write_records(file, [{"dialog_idx": 1, "history": "x", "response": "y"}])
    assert "line 1: 'history' must be a list" in refusal(built, tmp_path, file)


@given(st.dictionaries(st.text(max_size=3), st.sets(st.sampled_from("abcdefghijkl"), max_size=2)))
def test_topics_that_share_knowledge_share_a_split_in_any_order(knowledge):
    splits = assign_splits(knowledge)
    assert splits == assign_splits(dict(reversed(knowledge.items())))
    for sentence in set().union(*knowledge.values()):
        assert len({splits[t] for t, held in knowledge.items() if sentence in held}) == 1
