"""Points with evidence: what is kept, dropped, merged and marked."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dialkpg
from dialkpg.knowledge.checking import Proposal, checked_points
from dialkpg.knowledge.parts import session_parts, topic_parts
from dialkpg.metrics.matching import Matcher
from dialkpg.pipeline.model import Model
from tests.commands import preprocess, refusal, run
from tests.synthetic import EXAMPLES, topic, write_records

SUPPORT = EXAMPLES / "support.csv"


@pytest.fixture(scope="module")
def model():
    return dialkpg.load("extractive")


def points(model, *dialogues):
    [result] = model.points([{"topic": "t", "dialogue": text} for text in dialogues])
    return result


def test_the_example_export():
    found = [
        json.loads(line)
        for line in run("dialkpg", "points", SUPPORT, "--format", "jsonl").splitlines()
    ]
    refunds, passwords, delivery, small_talk = found
    assert (refunds["points"][0], refunds["support"][:2]) == ("Refunds take 14 days.", [3, 1])
    assert [(e["session"], e["turn"], e["date"]) for e in refunds["evidence"][0]] == [
        ("T-1001", 2, "2026-03-02"),
        ("T-1002", 1, "2026-03-03"),
        ("T-1004", 1, "2026-03-06"),
    ]
    [other] = refunds["conflicts"][0]
    assert (refunds["points"][other], refunds["conflicts"][other]) == ("Refunds take 30 days.", [0])
    assert passwords["seeker_only"] == [False, False, False, True]
    assert "shipping@brightwell.example" in " ".join(delivery["points"])
    assert small_talk["points"] == []


@pytest.mark.parametrize(
    "dialogue",
    [
        "A: Hi!\nB: Hello, how are you?\nA: Fine. Lovely weather.\nB: It is. Have a nice day!",
        "A: I watched a film last night.\nB: That sounds fun! My dog ate my shoes.",
        "A: Order 5521 is late.\nB: Order 5521 leaves the warehouse on Monday.",
        "A: Use jo@example.com\nB: The receipt goes to jo@example.com by email.",
        "A: Where is it?\nB: Your tracking code is ZX-99812. Your parcel has been shipped.",
        "A: Call 020 7946 0123.\nB: A technician will call 020 7946 0123 before noon.",
    ],
)
def test_small_talk_and_one_customers_details_are_not_knowledge(model, dialogue):
    assert points(model, dialogue).points == ()


@pytest.mark.parametrize(
    ("dialogue", "point"),
    [
        ("A: I get error E1234.\nB: Error E1234 means the filter is blocked.", None),
        ("A: Who to call?\nB: The helpline is 0800 123 4567 on weekdays.", None),
        ("A: Dose?\nB: Adults take 2 tablets after meals.", None),
        ("A: Hm\nB: Your card must be activated in the app.", None),
        ("A: How long is the warranty?\nB: Two years.", "How long is the warranty? Two years."),
        ("A: Hm\nB: No, dogs are not allowed", "Dogs are not allowed."),
        (
            "A: Hm\nB: Parking is in Elm St. It costs 5 euros.",
            "Parking is in Elm St. It costs 5 euros.",
        ),
    ],
)
def test_a_clear_statement_is_a_point(model, dialogue, point):
    assert points(model, dialogue).points == (point or dialogue.partition("B: ")[2],)


def test_a_named_agent_who_speaks_first_gives_the_same_points(model):
    chat = "{0}: Hello, how can I help?\n{1}: Is the pool heated?\n{0}: Yes. It opens at 7 am."
    named, roles = (
        points(model, chat.format(*who)) for who in (("Ida", "Tom"), ("Agent", "Customer"))
    )
    assert named == roles
    assert named.seeker_only == [False] * len(named.points) != []


def test_a_fact_said_last_is_kept_and_one_said_fifty_times_stands_once(model):
    wordings = ["Refunds take 14 days.", "Sure, it takes 14 days to get a refund."]
    replies = [wordings[n // 4 % 2] if n % 4 == 0 else "Let me check." for n in range(199)]
    result = points(model, *(f"A: Refund?\nB: {r}" for r in [*replies, "Gift cards never expire."]))
    assert result.points == ("Refunds take 14 days.", "Gift cards never expire.")
    assert result.support == [50, 1]


def test_a_models_points_are_checked_and_completed(encoder):
    given_ = topic(
        "A: Who wrote Fog?\nB: Ann Moss wrote it. Copies cost 9 euros.\nA: Is there a film?",
        "A: Can I return it?\nB: Returns are not accepted. Delivery takes 3 days.",
    )
    invented = [
        "Fog is written by Ida Quill",
        "Copies cost 3 euros.",
        "Returns are accepted.",
        "Fog has a film",
        "Delivery is free.",
        "Tom wrote Fog",
    ]
    proposals = [Proposal(text, [0, 1]) for text in ("Ann Moss wrote Fog", *invented)]
    result = checked_points(given_, proposals, Matcher(encoder))
    missed = ("Copies cost 9 euros.", "Returns are not accepted.", "Delivery takes 3 days.")
    assert result.points == ("Ann Moss wrote Fog", *missed)
    assert [(e.index, e.turn) for e in result.evidence[0]] == [(0, 1)]


@pytest.mark.parametrize(
    ("proposed", "expected"),
    [
        (None, ["Fog is a novel by Ann Moss.", "Copies cost 9 euros."]),
        (["Copies cost 9 euros."], ["Copies cost 9 euros.", "Fog is a novel by Ann Moss."]),
        (["Fog is written by Ann Moss"], ["Fog is written by Ann Moss", "Copies cost 9 euros."]),
        ([], ["Copies cost 9 euros."]),
        (
            ["Fog is a novel by Ann Moss. Copies cost 9 euros, and you ordered 3."],
            ["Fog is a novel by Ann Moss.", "Copies cost 9 euros."],
        ),
    ],
    ids=["no model", "sentences", "notes", "nothing", "two in one"],
)
def test_after_notes_or_nothing_only_plain_rules_are_added(encoder, proposed, expected):
    said = "Fog is a novel by Ann Moss. Copies cost 9 euros, and you ordered 3."
    proposals = proposed and [Proposal(text, [0]) for text in proposed]
    found = checked_points(
        topic("A: Hi\nB: Hi\n" * 2 + f"A: whats the price of it\nB: {said}"),
        proposals,
        Matcher(encoder),
    )
    assert list(found.points) == expected


@pytest.mark.parametrize("opening", ["Ann: Hm\n", "Customer: Hi\nBob: Hi\n" * 3])
def test_a_short_or_a_support_chat_loses_nothing_to_a_silent_model(encoder, opening):
    given_ = topic(f"{opening}Bob: The office moved to Baker Street.")
    assert checked_points(given_, [], Matcher(encoder)).points == (given_.turns[-1].text,)


def test_a_doubt_beside_a_fact_does_not_negate_it(encoder):
    given_ = topic("A: Hm\nB: I'm not sure about Sundays but the pool opens at 7 on weekdays.")
    proposals = [
        Proposal(f"The pool {verb} at 7 on weekdays.", [0]) for verb in ("opens", "never opens")
    ]
    assert checked_points(given_, proposals, Matcher(encoder)).points == (proposals[0].text,)


@pytest.mark.parametrize(
    ("written", "is_kept"),
    [("Only two visitors are allowed at a bedtime.", False), ("A bed allows two visitors.", True)],
)
def test_a_sentence_with_a_word_that_nobody_said_gives_way_to_its_quote(encoder, written, is_kept):
    said = "I think only two visitors are allowed at a bed at a time."
    found = checked_points(topic(f"A: Hm\nB: {said}"), [Proposal(written, [0])], Matcher(encoder))
    assert found.points == ((written if is_kept else said),)


class Echo:
    """Stands in for a network: it repeats each part's last turn."""

    def __init__(self):
        self.read = []

    def points(self, topics, _search):
        self.read += topics
        return [[part.turns[-1].text] for part in topics]

    def summaries(self, sessions, _search):
        return [f"The team met. {part.turns[-1].text}" for part in sessions]


def test_a_large_topic_and_a_long_meeting_are_read_whole_in_parts(encoder):
    echo = Echo()
    model = Model(lambda _command: echo, encoder)
    result = points(model, *(f"A: Hm\nB: Room {n} has a view." for n in range(500)))
    assert (len(result.points), len(echo.read)) == (500, 50)
    [found] = model.summarize("\n".join(f"Ann: Item {n} is agreed." for n in range(1000)))
    assert found.summary.count("The team met.") == 1
    assert found.summary.count("is agreed") > 5
    assert found.summary.endswith("Item 999 is agreed.")


@given(st.lists(st.lists(st.integers(0, 2500), max_size=4), min_size=1, max_size=12))
def test_parts_lose_no_word(sizes):
    whole = topic(*("\n".join(f"A: {'ab ' * n}" for n in session) for session in sizes))
    parts = [part for part, _ in topic_parts(whole)]
    assert sum(len(t.text.split()) for part in parts for t in part.turns) == sum(map(sum, sizes))
    assert all(len(part.sessions) <= 10 for part in parts)
    assert all(
        len(t.text) < 3500 for s in whole.sessions for p in session_parts(s) for t in p.turns
    )


def test_the_api_takes_strings_dicts_records_and_messages(model):
    messages = [
        {"role": "user", "content": "Open?"},
        {"role": "assistant", "content": "We open at 9 am."},
    ]
    text = "user: Open?\nassistant: We open at 9 am."
    forms = [
        text,
        [text],
        {"dialogue": text},
        messages,
        [messages],
        topic(text),
        topic(text).sessions,
    ]
    assert {model.points(form)[0].points for form in forms} == {("We open at 9 am.",)}
    assert model.points([]) == model.summarize([]) == []
    assert model.summarize(text)[0].summary == "user: Open? assistant: We open at 9 am."


def test_other_languages_get_a_message(model, caplog, capsys):
    model.points(
        "A: Wie lange dauert die Erstattung?\n"
        "B: Die Erstattung dauert vierzehn Tage, und das Geld geht auf Ihr Konto."
    )
    assert "mostly not English" in caplog.text
    run("dialkpg", "summarize", SUPPORT)
    assert "English" not in capsys.readouterr().err


def sheet(*args):
    return list(csv.reader(io.StringIO(run("dialkpg", *args, "--format", "csv").lstrip("\ufeff"))))


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(tmp_path):
    record = {
        "id": "@a",
        "topic": "+b",
        "dialogue": "A: Hm\nB: =SUM(A1) adds the cells \x1b[2J up.",
    }
    file = write_records(tmp_path / "in.jsonl", [record])
    _, row = sheet("points", file)
    assert [cell[:2] for cell in row] == ["'+", "'+", "'=", "1", "", "'@", "", "'="]
    assert sheet("summarize", file)[1][0] == "'@a"
    assert "\x1b" not in run("dialkpg", "points", file)


def test_corrected_output_becomes_training_data(tmp_path):
    rows = [row for row in sheet("points", SUPPORT) if row[2] != "Refunds take 30 days."]
    rows.insert(2, ["", "", "=Lamps can be sent back.", *[""] * 5])
    with (tmp_path / "fixed.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    (tmp_path / "train.jsonl").write_text(
        run("dialkpg", "corrections", SUPPORT, tmp_path / "fixed.csv")
    )
    records = list(map(json.loads, (tmp_path / "train.jsonl").read_text().splitlines()))
    assert [len(record["sessions"]) for record in records] == [4, 2, 2, 1]
    assert records[0]["points"][:2] == ["Refunds take 14 days.", "=Lamps can be sent back."]
    assert records[-1]["points"] == []
    assert (
        preprocess("dialkpg", tmp_path, tmp_path / "bin", tokenizer=[]) / "train.target.bin"
    ).exists()

    (tmp_path / "fixed.csv").write_text("id,summary\nT-1003,Leo asks about a refund.\n")
    [line] = run("dialkpg", "corrections", SUPPORT, tmp_path / "fixed.csv").splitlines()
    assert json.loads(line)["summary"] == ["Leo asks about a refund."]
    (tmp_path / "fixed.csv").write_text("id,point\nRefnud,x\n")
    assert "line 2: of the input's records, none has the id 'Refnud'" in refusal(
        run, "dialkpg", "corrections", SUPPORT, tmp_path / "fixed.csv"
    )
