import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg import InputError
from dialkpg.readers import Row, check_responders, parse_sessions, parse_topics, read_rows
from dialkpg.readers.formats import parse_rows
from dialkpg.readers.rows import collapse
from dialkpg.readers.transcripts import split_dialogue

RECORDS = [
    {"id": "1", "dialogue": 'Zoé: Hi, "you"; there\r\nBob: Hello', "summary": "A greeting."},
    {"id": "2", "dialogue": "Ann: Bye", "summary": "Ann leaves."},
]
JSON_LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def table(records=RECORDS, separator=",", header=("id", "dialogue", "summary")):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([header, *(r.values() for r in records)])
    return out.getvalue()


def sessions(text):
    return parse_sessions(parse_rows(text, "chats"))


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(RECORDS, indent=2).encode(),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
        JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        JSON_LINES.replace('"dialogue"', '"Dialogue"').encode("utf-16"),
        table().encode("utf-8-sig"),
        table(separator=";", header=("ID", " Dialogue", "SUMMARY")).encode(),
        table(separator="\t").encode("utf-16"),
        ("Dialogue\n\n" + table() + ",,\n\n").encode(),
        ("Summary,,\n,,\n" + table()).encode(),
    ],
)
def test_every_way_of_saving_gives_the_same_sessions(tmp_path, data):
    (tmp_path / "chats").write_bytes(data)
    assert parse_sessions(read_rows(tmp_path / "chats")) == sessions(JSON_LINES)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "chats: no records"),
        (b"[]", "chats: no records"),
        (b'{"turns": []}\n{"turns": [\n', "line 2: not valid JSON"),
        (b"\x89PNG\x00", "not a text file"),
        (b"PK\x03\x04\x00", "a damaged or locked archive"),
        (b"\x1f\x8b\x08\x00", "a damaged or locked archive"),
        (b"\xd0\xcf\x11\xe0\x00", "a damaged or locked workbook"),
        (b"PAR1\x00", "damaged Parquet"),
        (b"\xff\xfea\x00b", "not a text file"),
        (b'{"turns": []}', "chats: no turns"),
        (b"WEBVTT\n\nNOTE nothing\n", "chats: no turns"),
        (b"WEBVTT\n\n1 --> 2\nHello\n", "line 3: write times as"),
        (b"speaker,public,text\nA,no,b\n", "no turns; left out 1 private note"),
        (b"speaker,public,text\nA,yes,b\nA,partly,c\n", "line 3: 'public' must be true or false"),
        (b"role,text\nuser,b\nboss,c\n", "line 3: role 'boss' is not one of"),
        (b"ticket,speaker,text\n1.23E+17,A,b\n", "line 2: the id '1.23E.17' has lost digits"),
        (b'{"type": "conversation", "source": {}}', "retrieve each conversation by its id"),
        (b'{"tickets": [{"id": 1}]}', "no turns; left out 1 commentless ticket"),
        (b'{"a": ' + b"[" * 100_000, "line 1: JSON nested too deeply"),
        (b'{"turns": []}\n7', "line 2: expected an object with named fields, got a number"),
        (b'[{"turns": []}, {"txt": "x"}]', r"record 2: .* 'messages' or 'dialogue' \(found: txt"),
        (b'{"turns": "hello"}', "line 1: 'turns' must be a list, not text"),
        (b'{"turns": [{"speaker": "A"}]}', "line 1, turn 1: 'text' is missing"),
        (b'{"sessions": [{"turns": [{"text": {}}]}]}', "session 1, turn 1: 'text' must be text"),
        (b'{"sessions": []}', "'sessions' is empty"),
        (b'{"turns": [{"text": "x", "role": "boss"}]}', "role 'boss' is not one of"),
        (b'{"dialogue": "\\ud83d"}', "half of a Unicode surrogate pair"),
        (b"colour,age\nred,3\n", "or a table with known columns"),
        (b"name,age\nAnn,3\n", r"line 2: a conversation needs .*found: name, age"),
        (b"speaker,text,message\nA,b,c\n", "'text' and 'message' could both be the text"),
        (b"speaker,text,note\nA,,b\nB,,c\n", "'text' is empty throughout"),
        (b"text\nhello\n", "no column says who speaks"),
        (b"job_ref,speaker,text\n1,A,b\n1,B,c\n2,A,d\n", "does 'job_ref' tell the conversations"),
        (b"id,dialogue\n1,Ann: a\n2,Ann: b, c\n", "line 3: 3 cells under 2 columns"),
        (b"id,dialogue,summary\n1,Ann: a\nBob: b,c\n", "line 2: 2 cells under 3 columns"),
        (b'id,dialogue\n1,"Ann: a\n', "line 2: not valid CSV"),
        (b"dialogue,Dialogue\na,b\n", "two columns are named 'dialogue'"),
    ],
)
def test_malformed_input_names_its_place_and_cause(tmp_path, data, message):
    (tmp_path / "chats").write_bytes(data)
    with pytest.raises(InputError, match=message):
        parse_topics(read_rows(tmp_path / "chats"))


@pytest.mark.parametrize(
    ("dialogue", "turns"),
    [
        ("A: x\r\nB: y\nA: z", [("A", "x"), ("B", "y"), ("A", "z")]),
        ("", []),
        ("A: x\n:\nB: y", [("A", "x :"), ("B", "y")]),
        ("#Person1#:Hi\n#Person2#:10 is fine", [("#Person1#", "Hi"), ("#Person2#", "10 is fine")]),
        ("A: <file_gif> 😀", [("A", "<file_gif> 😀")]),
        ("A: come\nat 10:30\nhttps://a.example", [("A", "come at 10:30 https://a.example")]),
        ("[10:30] A: x\nB (1:02:03 PM): y", [("A", "x"), ("B", "y")]),
        ("A: the rule\nis as follows: no pets", [("A", "the rule is as follows: no pets")]),
        ("2026-03-02 10:30 A: x\n[2/3/26, 9:05 pm] B: y", [("A", "x"), ("B", "y")]),
        ("[a] x: y\n[laughs]\n[b] z", [("a", "x: y [laughs]"), ("b", "z")]),
        (
            "A: x\nB: y\nNote: z\nStep 2: w\nC: v",
            [("A", "x"), ("B", "y Note: z Step 2: w"), ("C", "v")],
        ),
        (
            "A: x\nB: so:\nWeekdays: 9\nSundays: 10",
            [("A", "x"), ("B", "so: Weekdays: 9 Sundays: 10")],
        ),
        ("A: x\nThe screen says: 7\nB: y", [("A", "x The screen says: 7"), ("B", "y")]),
        ("A: x\nMaria de la Cruz (she/her): y", [("A", "x"), ("Maria de la Cruz (she/her)", "y")]),
        ("no name\nA:", [("", "no name"), ("A", "")]),
    ],
)
def test_dialogue_lines(dialogue, turns):
    assert split_dialogue(dialogue) == turns


def test_dialogsum_fields():
    record = {"fname": "test_0", "dialogue": "A: x", "topic1": "t", "summary2": "b\nc"}
    [session] = sessions(json.dumps(record | {"summary1": "a", "summary3": "d"}))
    assert (session.id, session.summaries) == ("test_0", ("a", "b c", "d"))


@pytest.mark.parametrize(
    ("turns", "responders", "roles"),
    [
        ([("Ann", None), ("Bob", None), ("Cy", None), ("Ann", None)], [], "srrs"),
        ([("AGENT", None), ("Bob", None)], [], "rs"),
        ([("Bob", None), ("user", None)], [], "rs"),
        ([("wizard", None), ("apprentice", None)], [], "rs"),
        ([("Ann", "responder"), ("Bob", None), ("Ann", None)], [], "rsr"),
        ([("Ann", None), ("Bob", None)], ["ann"], "rs"),
        ([("Sam (Agent)", None), ("Jon", None)], [], "rs"),
        ([("Customer Service", None), ("Jon", None)], [], "rs"),
        ([("User 1", None), ("User 2", None)], [], "sr"),
        ([("Ai Tanaka", None), ("Jon", None)], [], "sr"),
        ([("Ann", "Admin"), ("Bob", "End user")], [], "rs"),
        ([(None, None)] * 3, [], "srs"),
    ],
)
def test_roles(turns, responders, roles):
    record = {"turns": [{"speaker": name, "role": role, "text": "x"} for name, role in turns]}
    [topic] = parse_topics([Row(record, "here")], responders)
    assert "".join(turn.role[0] for turn in topic.turns) == roles


def test_a_responder_who_never_speaks_is_refused():
    with pytest.raises(InputError, match="--responder Anne"):
        check_responders(parse_topics(parse_rows(JSON_LINES, "chats")), ["Ann", "Anne"])


def test_only_the_points_task_gathers_sessions_by_topic():
    rows = [
        Row({"topic": name, "turns": [{"text": "x", "knowledge": knowledge}]}, "here")
        for name, knowledge in [("Cat", ["a"]), (None, []), ("ｃａｔ.", ["a", "b"]), (None, [])]
    ]
    found = [(t.id, len(t.sessions), t.points) for t in parse_topics(rows)]
    assert found == [("Cat", 2, ("a", "b")), ("2", 1, None), ("4", 1, None)]
    assert len(parse_sessions(rows)) == 4


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30)


@given(st.lists(texts, min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_csv_and_json_agree(dialogues, separator):
    records = [
        {"id": f"n{n}", "dialogue": f"A: x{d}", "summary": d} for n, d in enumerate(dialogues)
    ]
    assert sessions(table(records, separator)) == sessions(json.dumps(records))


@given(texts)
def test_splitting_a_dialogue_loses_no_word(dialogue):
    def letters(text):
        return re.sub(r"[ :\[\]]", "", collapse(text))

    assert letters("".join(map("".join, split_dialogue(dialogue)))) == letters(dialogue)


@given(st.lists(st.tuples(texts, texts), max_size=4), st.none() | st.lists(texts, max_size=3))
def test_a_topic_survives_its_own_json(turns, points):
    session = {"turns": [{"speaker": name, "text": text} for name, text in [*turns, "Ax"]]}
    [topic] = parse_topics([Row({"sessions": [session], "points": points}, "here")])
    assert parse_topics(parse_rows(json.dumps(topic.to_json()), "again")) == [topic]


names = st.sampled_from(["sessions", "turns", "dialogue", "text", "role", "points", "topic"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
)


@given(values.map(json.dumps) | st.text('dialogue,"\n;{[', max_size=30))
def test_any_input_is_read_or_refused_in_one_line(text):
    try:
        outcome = len(parse_topics(parse_rows(text, "chats")))
    except InputError as error:
        outcome = str(error).startswith("chats") and "\n" not in str(error)
    assert outcome
