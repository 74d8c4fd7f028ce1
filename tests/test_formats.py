"""One conversation, in every format and as people save it."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg import InputError
from dialkpg.readers import parse_sessions, read_rows
from dialkpg.readers.formats import parse_rows

CHAT = [
    ("Zoé", "Is the café open, Bob; or not?"),
    ("Bob", "It opens at 10:30 – and the rule is as follows: no dogs & no bikes."),
    ("Zoé", "Thanks"),
]
DIALOGUE = "\n".join(map(": ".join, CHAT))
WRAPPED = DIALOGUE.replace(" and the rule ", "\n  and the rule\n")
WEBVTT = """WEBVTT - Monday

NOTE Ann: not said

1
00:00:01.000 --> 00:00:03.000
<v Zoé>Is the café <i>open</i>, Bob; or not?</v>

00:03.000 --> 00:05.000 align:start
<v.loud Bob>It opens at 10:30 – and the rule

00:05.000 --> 00:07.000
is as follows: no dogs &amp; no bikes.

00:07.000 --> 00:08.000
Zoé: Thanks
""".replace("is as follows", "<v Bob>is as follows")


def table(header, rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([header, *rows])
    return out.getvalue()


def message(name, text):
    role = "user" if name == "Zoé" else "assistant"
    return {"role": role, "name": name, "content": [{"type": "text", "text": text}]}


UTTERANCES = [("T1", *turn) for turn in CHAT]
SYSTEM = {"role": "system", "content": "Be brief."}
FORMS = {
    "turns": json.dumps({"turns": [{"speaker": s, "text": t} for s, t in CHAT]}),
    "messages": json.dumps({"messages": [SYSTEM, *(message(*turn) for turn in CHAT)]}),
    "bare messages": json.dumps([SYSTEM, *(message(*turn) for turn in CHAT)]),
    "utterance objects": json.dumps([{"chat_id": 1, "from": s, "body": t} for s, t in CHAT]),
    "utterances": table(["ticket_id", "speaker", "message"], UTTERANCES),
    "semicolons": table(["Ticket #", " AUTHOR", "Body"], UTTERANCES, ";"),
    "tabs": table(["Conversation ID", "Sender", "Text"], UTTERANCES, "\t"),
    "title": "Export: March\n\nName,,\n"
    + table(["session", "name", "text"], [(), *UTTERANCES, ("",) * 3]),
    "dialogue as the id": table(["dialogue", "speaker", "text"], UTTERANCES),
    "dialogues with notes": table(["id", "name", "text", "dialogue"], [(1, "a", "b", DIALOGUE)]),
    "numbered": table(["id", "speaker", "text"], [(n, *turn) for n, turn in enumerate(CHAT)]),
    "blank ids": table(
        ["ticket", "speaker", "text"], [UTTERANCES[0], *(("", *t) for t in CHAT[1:])]
    ),
    "newest first": table(
        ["timestamp", "speaker", "text"],
        [(f"2026-03-02 10:0{n}:00", *turn) for n, turn in enumerate(CHAT)][::-1],
    ),
    "dialogues": table(["Chat ID", "Transcript"], [("T1", DIALOGUE)]),
    "dialogues as text": table(["id", "text"], [("T1", DIALOGUE)]),
    "transcript": DIALOGUE,
    "wrapped": f"Monday's chat\n\n{WRAPPED}\n\n",
    "webvtt": WEBVTT,
}


def said(rows):
    return [[(t.speaker, t.text, t.role) for t in s.turns] for s in parse_sessions(rows)]


@pytest.mark.parametrize("form", FORMS)
def test_every_format_and_encoding_gives_the_same_conversation(tmp_path, form):
    roles = ["seeker", "responder", "seeker"]
    expected = [[(*turn, role) for turn, role in zip(CHAT, roles, strict=True)]]
    text = FORMS[form].replace("\r\n", "\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        for ending in ("\n", "\r\n"):
            (tmp_path / "chat").write_bytes(text.replace("\n", ending).encode(encoding))
            assert said(read_rows(tmp_path / "chat")) == expected


def test_a_folder_is_read_in_order_and_names_what_it_skips(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    for name, form in (("b.TXT", "transcript"), ("a.csv", "utterances"), ("sub/c.vtt", "webvtt")):
        (tmp_path / name).write_text(FORMS[form], encoding="utf-8")
    (tmp_path / "logo.png").write_bytes(b"\0")
    (tmp_path / "server.log").write_text("INFO: started\nERROR: stopped\n")
    (tmp_path / ".hidden.txt").write_bytes(b"\0")
    found = parse_sessions(read_rows(tmp_path))
    assert [session.id for session in found] == ["T1", "b", "c"]
    assert [turn.date for turn in found[2].turns] == ["00:00:01", "00:03", "00:07"]
    assert "skipped 2 files of other kinds, such as logo.png" in caplog.text


def test_other_columns_are_named_by_flag():
    text = table(["Vorgang", "Wer", "Was", "Text"], [(*row, "x") for row in UTTERANCES])
    columns = {"id": "vorgang", "speaker": "Wer", "text": "WAS"}
    assert said(parse_rows(text, "a.csv", columns)) == said(parse_rows(DIALOGUE, "a.txt"))
    with pytest.raises(InputError, match="--column id=Fall: the columns are vorgang, wer"):
        parse_rows(text, "a.csv", columns | {"id": "Fall"})


def test_an_agent_who_opens_by_offering_help_is_the_responder():
    [turns] = said(parse_rows("Maria: Hi! How can I help?\nJon: My order\nMaria: Yes", "a.txt"))
    assert [role for *_, role in turns] == ["responder", "seeker", "responder"]


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20)


def words(text):
    """One line, since a table's bodies are cleared of markup and of quoted mail."""
    return "x" + " ".join(text.replace("<", "").replace("&", "").split())


@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.sampled_from(["Al", "Bo"]), texts.map(words)),
        min_size=1,
    )
)
def test_interleaved_utterance_rows_equal_their_records(rows):
    records = [
        {"turns": [{"speaker": speaker, "text": text} for i, speaker, text in rows if i == id_]}
        for id_ in dict.fromkeys(row[0] for row in rows)
    ]
    found = parse_rows(table(["ticket", "speaker", "text"], rows), "a.csv")
    assert said(found) == said(parse_rows(json.dumps(records), "a.json"))


pieces = [
    "WEBVTT",
    "\n",
    "\r",
    "00:01.000 --> 2",
    "<v A>",
    "<",
    "A: ",
    "text",
    "speaker",
    "id",
    ",",
    '"',
]


@given(st.lists(st.sampled_from(pieces), max_size=14).map("".join))
def test_any_text_is_read_or_refused_in_one_line(text):
    try:
        outcome = len(parse_sessions(parse_rows(text, "chats")))
    except InputError as error:
        outcome = str(error).startswith("chats") and "\n" not in str(error)
    assert outcome
