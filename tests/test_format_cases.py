"""The files in `cases/formats`, and public corpora as they are published.

The cases' people and words are invented and model-written.
"""

import csv
import gzip
import re
import tarfile
from pathlib import Path

import pytest

import dialkpg
from dialkpg.readers import parse_sessions, read_rows
from tests.commands import refusal, run

CASES = Path(__file__).parent / "cases" / "formats"
ASKED, ANSWERED = "How long does a refund take?", "Refunds take 12 days."
FEE_ASKED, FEE_ANSWERED = "Do you refund the delivery fee too?", "Delivery fees are not refunded."
FORTNIGHT = "Refunds take 14 days."


def talk(seeker, responder, *texts):
    """Turns that alternate, the seeker's first."""
    sides = [(seeker, "seeker"), (responder, "responder")]
    return [(*sides[n % 2], text) for n, text in enumerate(texts)]


def four(seeker="Nora Quill", responder="Theo Marsh"):
    return [talk(seeker, responder, ASKED, ANSWERED, FEE_ASKED, FEE_ANSWERED)]


def jon(*texts):
    return [talk("Jon", "Maria", *texts)]


def ticket(*texts):
    return [talk("end-user", "agent", *texts)]


EXPECTED = {
    "zendesk_comments.json": four("11", "22"),
    "zendesk_export.ndjson": four(),
    "intercom.json": four(),
    "slack_day.json": [
        talk("Nora Quill", "Theo Marsh", "Do you ship to Norway?", "No."),
        talk(
            "Ivo Lenk",
            "Theo Marsh",
            "Do you ship to Brazil?",
            "@Ivo Lenk Brazil orders take 9 days & cost $20, "
            "see this page (https://shop.example/br).",
        ),
    ],
    "tweets.csv": [
        talk("7001", "BrindleHelp", "@BrindleHelp how long do refunds take?", f"@7001 {ANSWERED}"),
        talk(
            "7002",
            "KiteAir",
            "@KiteAir my bag is lost",
            "@7002 Lost bags are traced within 3 days.",
        ),
    ],
    "whatsapp_android.txt": four(),
    "whatsapp_ios.txt": four(),
    "teams_transcript.txt": four(),
    "zoom_captions.txt": four(),
    "zoom_saved_chat.txt": four(),
    "zoom_recording_chat.txt": [talk("Jon Smith", "Maria Lopez", ASKED, FORTNIGHT)],
    "irc.txt": four("nora", "theo"),
    "whisper.json": four("", ""),
    "whisperx.json": four("SPEAKER_00", "SPEAKER_01"),
    "subtitles.srt": four(),
    "space_line_in_cue.vtt": four(),
    "no_blank_before_timing.vtt": four(),
    "arrow_without_spaces.vtt": four(),
    "colon_in_sentence.vtt": [
        talk("Ann", "", "Hello So the plan for next week is this: we ship on Monday.")
    ],
    "sharegpt.json": four("human", "gpt"),
    "message_list_per_line.jsonl": [
        talk("user", "assistant", ASKED, ANSWERED),
        talk("user", "assistant", FEE_ASKED, FEE_ANSWERED),
    ],
    "message_list_with_ids.json": four("user", "assistant"),
    "email.eml": [talk("Nora Quill", "Theo Marsh", ASKED, ANSWERED)],
    "email_bodies.csv": ticket(
        "A friend told me this. Refunds take 60 days. Is that right?", ANSWERED
    ),
    "html_bodies.csv": ticket(ASKED, f"{ANSWERED} Delivery & packing fees aren't refunded."),
    "private_note.csv": ticket(
        "Can I get a discount?", "Discounts are only available during the spring sale."
    ),
    "bracket_roles.csv": four("customer", "agent"),
    "tickets.xlsx": [talk("customer", "agent", ASKED, ANSWERED)],
    "tickets.parquet": [talk("customer", "agent", ASKED, ANSWERED)],
    "leading_quotation_mark.tsv": jon('"Reset" does nothing', "Hold it."),
    "colon_in_id.csv": jon(ASKED, FORTNIGHT),
    "role_admin.csv": jon("How long?", "14 days."),
    "nan_values.jsonl": [talk("Jon", "", "How long?"), talk("Ann", "", "Ship?")],
    "newest_first_with_offset.csv": [
        talk(
            "Customer",
            "Agent",
            "Do you deliver to Canada?",
            "Yes.",
            "Can sale items be returned?",
            "No.",
        )
    ],
    "newest_first_day_first.csv": jon(ASKED, "14 days.", "Thanks a lot"),
    "newest_first_am_pm.csv": jon(ASKED, "14 days.", "Thanks a lot"),
    "newest_first_epoch.csv": jon(ASKED, "14 days.", "Thanks a lot"),
    "newest_first_date_and_time_columns.csv": jon(ASKED, "14 days.", "Thanks"),
    "newest_first_same_minute.csv": jon(ASKED, "14 days.", "Thanks a lot"),
    "timestamped.txt": [talk("Customer", "Agent", ASKED, FORTNIGHT, "Thanks")],
    "bare_times.txt": jon(ASKED, FORTNIGHT, "Refunds take 5 days at other shops."),
    "header_lines.txt": jon("Refunds take 2 days at every shop.", FORTNIGHT),
    "labels_in_a_turn.txt": jon(
        "How do I take it?",
        "Take one tablet daily. Children under 12: Half a tablet daily is the limit. "
        "Adults: Two tablets daily is the limit.",
        "Thanks",
    ),
    "note_in_a_turn.txt": jon(
        "Where is the form?",
        "Here it is https://example.com/form 10:30 is when we open. "
        "Note: refunds are not given on sale items.",
        "Thanks",
    ),
    "role_with_name.txt": [talk("Customer Jon", "Agent Sam", "", "Hello.", ASKED, FORTNIGHT)[1:]],
    "encoding_shift_jis.csv": [talk("田中太郎", "Maria", "How long?", FORTNIGHT)],
    "encoding_central_european.csv": [talk("Łukasz Żółć", "Maria", "How long?", FORTNIGHT)],
    "encoding_windows_with_cr.csv": [
        talk("Zoë", "Maria", "How much?", "It’s £5 or €6 at the café.")
    ],
}
ENCODINGS = {"encoding_shift_jis.csv": "shift_jis", "encoding_central_european.csv": "iso8859-2"}


def sessions(path, **options):
    return parse_sessions(read_rows(path, **options))


def said(found):
    return [[(turn.speaker, turn.role, turn.text) for turn in session.turns] for session in found]


@pytest.mark.parametrize("name", sorted(file.name for file in CASES.glob("[!.]*")))
def test_a_case_gives_its_turns_packed_or_not(tmp_path, capsys, name):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress((CASES / name).read_bytes()))
    for path in (CASES / name, tmp_path):
        found = sessions(path, encoding=ENCODINGS.get(name))
        assert said(found) == EXPECTED[name]
        assert not any(session.topic for session in found)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "columns", "id_"),
    [
        ("zendesk_export.ndjson", {}, "501"),
        ("tickets.xlsx", {}, "1"),
        ("tickets.parquet", {}, "1"),
        ("colon_in_id.csv", {}, "chat:1001"),
        ("colon_in_id.csv", {"text": "message"}, "chat:1001"),
    ],
)
def test_a_case_keeps_its_id(name, columns, id_):
    assert [session.id for session in sessions(CASES / name, columns=columns)] == [id_]


def test_each_cue_has_its_own_start():
    [session] = sessions(CASES / "no_blank_before_timing.vtt")
    assert [turn.date for turn in session.turns] == ["00:00", "00:02", "00:04", "00:06"]


@pytest.mark.parametrize(
    "name", ["zendesk_comments.json", "zendesk_export.ndjson", "intercom.json", "private_note.csv"]
)
def test_private_notes_are_counted(caplog, name):
    read_rows(CASES / name)
    [record] = caplog.records
    assert (record.levelname, record.message) == (
        "WARNING",
        f"{CASES / name}: left out 1 private note",
    )


def test_the_commands_and_the_api_take_a_file_and_its_encoding():
    file = CASES / "encoding_central_european.csv"
    assert "not utf-8 text" in refusal(run, "dialkpg", "group", file, "--encoding", "utf-8")
    with pytest.raises(dialkpg.InputError, match="not utf-8 text"):
        dialkpg.load("extractive").points(file, encoding="utf-8")
    file = CASES / "encoding_shift_jis.csv"
    [result] = dialkpg.load("extractive").summarize([file], encoding="shift_jis")
    assert (result.id, FORTNIGHT in result.summary) == ("7", True)


def test_the_ubuntu_logs_give_each_line_that_a_person_wrote(corpora, tmp_path):
    with tarfile.open(corpora / "service/ubuntu-irc/data.tar.gz") as archive:
        archive.extractall(tmp_path, [m for m in archive if m.name.endswith(".raw.txt")])
    logs = sorted(tmp_path.rglob("*.txt"))
    assert len(logs) == 60
    for log, session in zip(logs, sessions(tmp_path), strict=True):
        text = re.sub("[\x02\x0f\x16\x1d\x1f]", "", log.read_text(encoding="utf-8"))
        lines = re.findall(r"(?m)^\[\d\d:\d\d\] <([^>]+)> (.*\S.*)", text)
        written = [(nick.strip(), " ".join(words.split())) for nick, words in lines]
        turns, known = [(turn.speaker, turn.text) for turn in session.turns], set(written)
        assert [turn for turn in turns if turn in known] == written
        for nick, action in set(turns) - known:
            assert action.startswith(nick)
            assert not re.search("has (joined|left) #|is now known as", action)


@pytest.mark.parametrize(
    ("file", "label", "count"),
    [
        ("aci-bench/train.csv.gz", r"\[(doctor|patient\w*)\]", 67),
        ("aci-bench/valid.csv", r"\[(doctor|patient\w*)\]", 20),
        ("mts-dialog/Main-Dataset/MTS-Dialog-TrainingSet.csv.gz", r"(\w+) ?:", 1201),
        ("mts-dialog/Main-Dataset/MTS-Dialog-ValidationSet.csv", r"(\w+) ?:", 100),
    ],
)
def test_the_clinical_tables_give_a_turn_for_each_label(corpora, file, label, count):
    path = corpora / "service" / file
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as text:
        dialogues = [row["dialogue"] for row in csv.DictReader(text)]
    found = sessions(path)
    assert len(found) == count
    for session, dialogue in zip(found, dialogues, strict=True):
        speakers = [turn.speaker for turn in session.turns]
        assert speakers == re.findall(rf"(?m)^\s*{label}", dialogue)
        roles = {turn.speaker.lower(): turn.role for turn in session.turns}
        assert (roles.get("doctor"), roles.get("patient")) in {
            ("responder", "seeker"),
            ("responder", None),
            (None, "seeker"),
            (None, None),
        }
