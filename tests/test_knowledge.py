"""Points with evidence: what is kept, dropped, merged, marked and masked."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from time import sleep
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dialkpg
from dialkpg.cli.output import print_results
from dialkpg.knowledge.checking import Draft, checked_statements
from dialkpg.knowledge.parts import session_parts, topic_parts
from dialkpg.knowledge.sentences import sentences_of
from dialkpg.pipeline.inference import Generator
from dialkpg.records import Evidence, Points
from dialkpg.search import POINTS_SEARCH, SearchOptions
from dialkpg.serialization.tasks import POINTS
from tests.commands import ROOT, preprocess, refusal, run
from tests.synthetic import EXAMPLES, topic, write_records

FAULTS = ROOT / "tests" / "cases" / "faults"
SUPPORT = EXAMPLES / "support.csv"


@pytest.fixture(scope="module")
def model():
    return dialkpg.load()


def points(model, *dialogues):
    [result] = model.points([{"topic": "t", "dialogue": text} for text in dialogues])
    return result


def test_the_example_export():
    found = [
        json.loads(line)
        for line in run("dialkpg", "points", SUPPORT, "--format", "jsonl").splitlines()
    ]
    refunds, passwords, delivery, small_talk = found
    assert refunds["points"][0].startswith("Refunds take 14 days.")  # in fp32 it goes on
    [other] = refunds["conflicts"][0]
    assert (refunds["points"][other], refunds["conflicts"][other]) == ("Refunds take 30 days.", [0])
    assert passwords["points"][0] == "The reset link is valid for 24 hours."
    assert [(e["session"], e["turn"], e["date"]) for e in passwords["evidence"][0]] == [
        ("T-1005", 1, "2026-03-09"),
        ("T-1006", 2, "2026-03-10"),
    ]
    assert "shipping@brightwell.example" in " ".join(delivery["points"])
    assert small_talk["points"] == []


@pytest.mark.xfail(reason="the model misses one wording, and leaves another apart")
def test_the_examples_three_wordings_of_a_fact_are_one_point(model):
    refunds = model.points(SUPPORT)[0]
    assert [said.session for said in refunds.evidence[0]] == ["T-1001", "T-1002", "T-1004"]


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
        ("A: How long is the warranty?\nB: Two years.", "The warranty is two years."),
        ("A: Hm\nB: No, dogs are not allowed", None),
        pytest.param(
            "A: Hm\nB: Parking is in Elm St. It costs 5 euros.",
            None,
            marks=pytest.mark.xfail(reason="the model leaves 'It' without its noun"),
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


def checked(model, dialogue, *written, salience=None):
    sentences = sentences_of(topic(dialogue).sessions[0])
    if salience:
        sentences = [replace(s, salience=x) for s, x in zip(sentences, salience, strict=True)]
    [found] = checked_statements([Draft(sentences, written, bool(salience))], model.checker)
    return found


def test_only_what_was_said_passes_the_check(model):
    said = "A: Who wrote Fog?\nB: Ann Moss wrote it. Copies cost 9 euros. Returns are not accepted."
    invented = ["Ida Quill wrote Fog.", "Copies cost 3 euros.", "Copies cost 9 dollars."]
    invented += ["Returns are accepted.", "Delivery is free.", "Fog has a film."]
    [found] = checked(model, said, "Ann Moss wrote Fog.", *invented)
    assert (found.text, [s.text for s in found.evidence]) == (
        "Ann Moss wrote Fog.",
        ["Ann Moss wrote it."],
    )


def test_a_point_that_fails_gives_way_to_its_quote_with_its_question(model):
    said = "A: Hm\nB: Hello there. The starting dose is 50 mcg."
    written = "The starting dose is 50 mg. Q: What is the starting dose?"
    [found] = checked(model, said, written, salience=[0, 0, 0.88])
    assert (found.text, found.question) == (
        "The starting dose is 50 mcg.",
        "What is the starting dose?",
    )


@pytest.mark.parametrize(("salience", "count"), [(0.1, 0), (0.99, 1)])
def test_a_sentence_that_the_model_passed_over_is_quoted_if_it_is_salient(model, salience, count):
    assert (
        len(checked(model, "A: Hm\nB: Gift cards never expire.", salience=[0, salience])) == count
    )


def test_a_session_with_nothing_salient_is_never_decoded(model, monkeypatch):
    read, decode = [], Generator.points
    monkeypatch.setattr(Generator, "points", lambda s, t, o: read.extend(t) or decode(s, t, o))
    found = points(
        model, "A: Hi! Nice weekend?\nB: Lovely.", "A: Is parking free?\nB: It costs 3 euros."
    )
    assert (len(found.points), [part.turns[0].text for part in read]) == (1, ["Is parking free?"])


def test_evidence_names_its_characters_and_quotes_are_masked_unless_kept(model):
    reply = "Thank you, Ingrid Solheim. Lost keys are replaced for 15 euros."
    chat = {
        "topic": "Keys of Ingrid Solheim",
        "dialogue": f"Customer: I lost my key.\nAgent: {reply}",
    }
    [masked], [kept] = (model.points(chat, keep_private=keep) for keep in (False, True))
    [[item]] = masked.evidence
    assert reply[item.start : item.end] == "Lost keys are replaced for 15 euros."
    assert (masked.topic, item.quote) == (
        "Keys of [name]",
        reply.replace("Ingrid Solheim", "[name]"),
    )
    assert (kept.topic, kept.evidence[0][0].quote) == (chat["topic"], reply)
    assert masked.questions[0].endswith("?")


def test_no_private_detail_is_in_the_output_the_report_or_the_journal(tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.unlink", lambda *_, **__: None)  # which keeps the journal
    files = ["--output", tmp_path / "out.jsonl", "--report", tmp_path / "report.html"]
    run("dialkpg", "points", SUPPORT, "--format", "jsonl", *files)
    for name in ("out.jsonl", "report.html", ".out.jsonl.journal"):
        text = (tmp_path / name).read_text()
        assert [d for d in ("88213407", "priya.k@", "Priya", "Maria") if d in text] == []
        assert "shipping@brightwell.example" in text


def test_search_options_change_only_what_they_name(model, monkeypatch):
    used = []
    monkeypatch.setattr(Generator, "points", lambda _, t, o: used.append(o) or [[] for _ in t])
    model.points("A: Hi\nB: Hello", SearchOptions(beam=8), raw=True)
    assert used == [replace(POINTS_SEARCH, beam=8)]


def test_threads_that_start_together_load_the_model_once(model, monkeypatch):
    loads, loaded = [], model.generator(POINTS)
    monkeypatch.setattr(Generator, "load", lambda *args: loads.append(args) or sleep(0.1) or loaded)
    fresh = dialkpg.load()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: fresh.generator(POINTS), range(4)))
    assert (len(loads), found) == (1, [loaded] * 4)


def test_a_word_of_forty_kilobytes_is_skipped(model):
    [found] = model.points(FAULTS / "long_word.txt")
    assert found.points == ("Refunds take 3 days.",)


def test_a_point_lists_a_few_of_its_conflicts_and_a_count():
    said = (Evidence("s", 0, "quote", "responder"),)
    texts = tuple(f"It takes {n} days." for n in range(9))
    conflicts = tuple(tuple(set(range(9)) - {n}) for n in range(9))
    result, out = Points("t", "t", texts, (said,) * 9, conflicts, ("",) * 9), io.StringIO()
    print_results([result], "csv", out)
    assert out.getvalue().count("conflicts with") == 27
    assert out.getvalue().count("and 5 more") == 9


def test_a_flood_of_balances_gives_no_points(model):
    assert [found.points for found in model.points(FAULTS / "conflict_flood.jsonl")] == [()]


class Echo:
    """Stands in for a network that does not select: it repeats each part's last turn."""

    metadata = SimpleNamespace(selects=False)

    def __init__(self):
        self.read = []

    def require(self, _task):
        pass

    def points(self, topics, _search):
        self.read += topics
        return [[part.turns[-1].text] for part in topics]

    def summaries(self, sessions, _search):
        return [f"The team met. {part.turns[-1].text}" for part in sessions]


def test_a_large_topic_and_a_long_meeting_are_read_whole_in_parts(model):
    echo = Echo()
    echoing = replace(model, generator=lambda _task: echo)
    result = points(echoing, *(f"A: Hm\nB: Room {n} has a view." for n in range(500)))
    assert result.points == tuple(f"Room {n} has a view." for n in range(9, 500, 10))
    assert sum(len(part.sessions) for part in echo.read) == 500
    [found] = echoing.summarize("\n".join(f"Ann: Item {n} is agreed." for n in range(1000)))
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


def test_the_api_takes_strings_dicts_records_and_messages():
    model = dialkpg.load("extractive")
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
    assert [cell[:2] for cell in row[:8]] == ["'+", "'+", "'=", "1", "", "'@", "", "'="]
    assert sheet("summarize", file)[1][0] == "'@a"
    assert "\x1b" not in run("dialkpg", "points", file)


def test_corrected_output_becomes_training_data(tmp_path):
    rows = [row for row in sheet("points", SUPPORT) if row[2] != "Refunds take 30 days."]
    rows.insert(2, ["", "", "=Lamps can be sent back.", *[""] * 6])
    with (tmp_path / "fixed.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    (tmp_path / "train.jsonl").write_text(
        run("dialkpg", "corrections", SUPPORT, tmp_path / "fixed.csv")
    )
    records = list(map(json.loads, (tmp_path / "train.jsonl").read_text().splitlines()))
    assert [len(record["sessions"]) for record in records] == [4, 2, 2, 1]
    assert records[0]["points"][:2] == [rows[1][2], "=Lamps can be sent back."]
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
