"""Other exports of the tools that `cases/formats` stands for. All people are invented."""

import io
import json
import subprocess
import sys
from datetime import datetime
from email.message import EmailMessage

import pyarrow
import pytest
import xlsxwriter
from pyarrow.parquet import write_table

from dialkpg import InputError
from dialkpg.readers import parse_sessions, read_rows
from dialkpg.readers.formats import read_sheet
from dialkpg.readers.outputs import read_texts
from tests.commands import ROOT
from tests.export_writers import WRITERS, zipped

ASKED, ANSWERED = "Is the pool heated?", "Yes, to 28 degrees."
CHAT = [("Ines Roth", ASKED), ("Kofi Adu", ANSWERED)]
LINES = ["Ines Roth: " + ASKED, "Kofi Adu: " + ANSWERED]


@pytest.fixture
def read(tmp_path):
    """Content as `Name: text` lines, for each of its conversations."""

    def lines(content, name="export.txt", **options):
        content = json.dumps(content) if isinstance(content, list | dict) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        found = parse_sessions(read_rows(tmp_path / name, **options))
        return [[f"{turn.speaker}: {turn.text}" for turn in session.turns] for session in found]

    return lines


@pytest.mark.parametrize(
    "start",
    [
        "3/4/26, 9:10\u202fAM - ",
        "04.03.26, 09:10 - ",
        "4/3/26, 9:10 p.\u00a0m. - ",
        "04/03/2026 09:10 - ",
        "04-03-2026 09:10 - ",
        "04/03/2026 à 09:10 - ",
        "04.03.26, 9:10 vorm. - ",
        "2026/3/4 上午9:10 - ",
        "2026. 3. 4. 오후 9:10 - ",
        "4/3/26 09.10 - ",
        "٤\u200f/٣\u200f/٢٠٢٦، ٩:١٠ ص - ",
        "[4.3.2026 klo 9.10.05] ",
        "[3/4/26, 9:10:05\u202fPM] ",
        "[2026-03-04, 9:10:05 p.m.] ",
        "[09:10, 04/03/2026] ",
        "2026-03-04 09:10:05 ",
    ],
)
def test_whatsapp_in_any_locale(read, start):
    text = f"{start}Ines Roth: Is the pool\n\nheated?\n{start}Kofi Adu: {ANSWERED}\nNote: in May"
    assert read(text) == [[LINES[0], f"{LINES[1]} Note: in May"]]


TEXTS = {
    "WhatsApp group on Android": """\
12/31/25, 11:58 PM - Ines Roth created group "Hotel: guests"
12/31/25, 11:58 PM - Ines Roth added Kofi Adu
12/31/25, 11:59 PM - Ines Roth: IMG-20251231-WA0003.jpg (file attached)
Is the pool heated?
1/1/26, 12:01 AM - Kofi Adu: This message was deleted
1/1/26, 12:01 AM - Kofi Adu: <Medien ausgeschlossen>
1/1/26, 12:02 AM - Kofi Adu: Yes, to 28 degrees. <This message was edited>
""",
    "WhatsApp group on iOS": """\
[04.03.26, 09:00:00] Hotel: \u200eInes Roth hat die Gruppe erstellt.
\u200e[04.03.26, 09:10:00] \u202aInes Roth\u202c: Is the pool heated? \u200eBild weggelassen
\u200e[04.03.26, 09:10:30] Kofi Adu: \u200e<Anhang: 00000012-PHOTO.jpg>
[04.03.26, 09:11:00] Kofi Adu: Yes, to 28 degrees. \u200e<Diese Nachricht wurde bearbeitet.>
""",
    "dated lines, newest first": f"[2026-03-04 09:11] {LINES[1]}\n[2026-03-04 09:10] {LINES[0]}",
    "Zoom chat with replies": """\
2026-03-04 09:10:05 From Ines Roth to Everyone:
\tIs the pool
\theated?

2026-03-04 09:10:20 From Kofi Adu to Mia Lund(direct message):
\tDo not mention the leak.

2026-03-04 09:10:30 From Mia Lund to Everyone:
\tReacted to "Is the pool heat..." with 👍

2026-03-04 09:11:05 From Kofi Adu to Hosts and panelists:
\tReplying to "Is the pool heat..."
\t
\tYes, to 28 degrees.
""",
    "older Zoom chat": """\
09:10:05\t From  Ines Roth : Is the pool heated?
09:10:20\t From  Kofi Adu  to  Mia Lund(Privately) : Do not mention the leak.
09:11:05\t From  Kofi Adu  To  Everyone : Yes, to 28 degrees.
""",
    "Zoom captions": "[Ines Roth] 09:10:05\nIs the pool\n\n[Ines Roth] 09:10:07\nheated?\n\n"
    f"[Kofi Adu] 09:10:09\n{ANSWERED}\n",
    "Teams document": """\
Guests: weekly call-20260304_091000-Meeting Recording
March 4, 2026, 9:10AM
1h 2m 10s

Kofi Adu started transcription

Ines Roth   59:58
Is the pool
heated?

Kofi Adu   1:00:04
Yes, to 28 degrees.

Kofi Adu stopped transcription
""",
    "older Teams": f"0:0:0.0 --> 0:0:3.50\nInes Roth\n{ASKED}\n"
    f"0:0:4.120 --> 0:0:6.0\nKofi Adu\n{ANSWERED}\n",
    "older Teams, padded": f"00:00:00.000 --> 00:00:03.500\nInes Roth\n{ASKED}\n\n"
    f"00:00:04.120 --> 00:00:06.000\nKofi Adu\n{ANSWERED}\n",
    "Teams chat": f"[3/4 9:10 AM] Ines Roth\n{ASKED}\n[9:11 AM] Kofi Adu\n{ANSWERED}\n",
    "Teams WebVTT": """WEBVTT

STYLE
::cue { color: red }

4f1c-9a/12-0
00:00:01.000 --> 00:00:02.000
<v Ines Roth>Is the pool
heated?</v>

NOTE checked
by Kofi: fine

4f1c-9a/13-0
00:00:03.000 --> 00:00:04.000
<v Kofi Adu>Yes, to 28 degrees.</v>
""",
    "WebVTT with spaces between cues": f"WEBVTT\n \n1\n00:01.000 --> 00:02.000\n{LINES[0]}\n \n"
    f"2\n00:03.000 --> 00:04.000\n{LINES[1]}\n",
    "SRT with styles": """\
1
00:00:01,000 --> 00:00:02,000
{\\an8}<i>[Ines Roth]: Is the pool heated?</i>

2
00:00:03,000 --> 00:00:04,000
<font color="red">- Kofi Adu: Yes, to
28</font>

3
00:00:04,000 --> 00:00:05,000
degrees.
""",
    "transcript with a header": "Call notes\n\nTicket: 8812\nAgent: Kofi Adu\nDate: 4 March\n\n"
    + "\n".join(LINES),
    "a header with no blank line": "Date: 4 March\nSubject: Pool\n" + "\n".join(LINES),
    "a date above spaced turns": "Date: 4 March\n" + "\n\n".join(LINES),
    "live chat": f"(9:10:00 AM) {LINES[0]}\n(9:10:30 AM) *** Kofi joined ***\n(9:11 AM) {LINES[1]}",
    "Markdown": f"**Ines Roth:** {ASKED}\n**Kofi Adu**: {ANSWERED}",
    "TSV with quotes": 'chat\tfrom\ttext\n1\tInes Roth\t"Is the pool\nheated?"\n'
    f"1\tKofi Adu\t{ANSWERED}\n",
    "joined tables with notes": f"""\
chat,from,type,text
1,Ines Roth,reply,{ASKED}
1,System,event,Kofi joined
chat,from,type,text
1,Kofi Adu,Internal note,It leaks
1,Kofi Adu,reply,"{ANSWERED}"
""",
    "a day and a timestamp": "date;timestamp;from;text\n"
    f"2026-03-04;2026-03-04T09:11;Kofi Adu;{ANSWERED}\n"
    f"2026-03-04;2026-03-04T09:10;Ines Roth;{ASKED}",
    "a spreadsheet's days and a time": f"date;time;from;text\n46085;09.11;Kofi Adu;{ANSWERED}\n"
    f"46085;09.10;Ines Roth;{ASKED}",
    "a ticket's date and a comment's": "Created at;Comment created at;from;text\n"
    f"2026-03-01;2026-03-05;Kofi Adu;{ANSWERED}\n2026-03-01;2026-03-04;Ines Roth;{ASKED}",
    "a dialogue in HTML": f'id,transcript\n1,"{LINES[0]}<br>{LINES[1]}"',
    "replies with ids as floats": "id;parent_id;author;body\n"
    f"12;11.0;Kofi Adu;{ANSWERED}\n11;;Ines Roth;{ASKED}",
}


@pytest.mark.parametrize("kind", TEXTS)
def test_a_text_export_gives_what_was_said_to_everyone(read, kind):
    assert read(TEXTS[kind]) == [LINES]


@pytest.mark.parametrize("form", ["IRC", "Teams", "Zoom chat", "WhatsApp, Android", "mbox"])
def test_an_editors_spaces_and_line_ends_change_nothing(read, form):
    chat = [("Ines", ASKED), ("Kofi", ANSWERED)]
    data = WRITERS[form](chat)
    assert read(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r")) == read(data)
    if form != "mbox":
        assert read(data.decode().replace(" ", "\u00a0")) == read(data)


@pytest.mark.parametrize(
    "lines",
    [
        "Monday 9:00\nTuesday 9:00",
        "2026-03-02 10:30:05 disk full: 1\n2026-03-02 10:30:06 no space: 2",
        "Date: tomorrow?\n",
    ],
)
def test_lines_in_another_formats_layout_stay_in_their_turn(read, lines):
    said = " ".join(f"Al: See\n{lines}".split())
    assert read(f"Al: See\n{lines}\nBo: Yes\nAl: Good") == [[said, "Bo: Yes", "Al: Good"]]


def test_a_form_that_a_customer_pastes_is_theirs(read):
    lines = [
        "Agent: Hello",
        "Customer: It shows\nAmount: 40\nDue: Friday",
        "Agent: Yes",
        "Customer: OK",
    ]
    assert read("\n".join(lines)) == [[line.replace("\n", " ") for line in lines]]


def test_an_interviews_subject_is_a_speaker(read):
    lines = ["Subject: Hello", "Host: Ready?", "Subject: Yes"]
    assert read("\n".join(lines)) == [lines]


def test_rolling_captions_are_read_once(read):
    cues = [" \nis<00:00:01.500><c> it</c>", "is it\n ", "is it\nwarm<00:00:03.500><c> now</c>"]
    text = "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    assert read("WEBVTT\n" + text) == [[": is it warm now"]]


@pytest.mark.parametrize(
    "log",
    [
        "--- Log opened Wed Mar 04\n09:09 -!- ines [~i@host] has joined #spa\n"
        "09:10 < ines> hot?\n09:11 <@kofi> \x02yes\x02\n09:12  * ines dives in",
        "2026-03-04 09:09:00\t-->\tines (i@host) has joined #spa\n2026-03-04 09:10:00\tines\thot?\n"
        "2026-03-04 09:11:00\t@kofi\tyes\n2026-03-04 09:12:00\t *\tines dives in",
        "**** BEGIN LOGGING AT Wed Mar  4\n\nMar 04 09:09:00 *\tines (i@host) has joined\n"
        "Mar 04 09:10:00 <ines>\thot?\n"
        "Mar 04 09:11:00 <kofi>\tyes\nMar 04 09:12:00 *\tines dives in",
        "[09:09:00] *** Joins: al (a@host)\n" * 40 + "[09:10:00] <ines> hot?\n"
        "[09:11:00] <kofi> yes\n[09:12:00] * ines dives in\n[09:13:00] *** Quits: al (a@host)",
        "<ines> hot?\n<kofi> yes\n* ines dives in",
    ],
    ids=["irssi", "WeeChat", "HexChat", "ZNC", "pasted"],
)
def test_irc_clients(read, log):
    assert read(log) == [["ines: hot?", "kofi: yes", "ines: ines dives in"]]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("Thanks, that works.\nThe fee is 5.", None),
        ("We ship to\nFrance,\nGermany\n\nIt takes 3 days.", None),
        ("Write to us.\n\nHarbor Hotel\n18 Alder Row", None),
        ("Sure.\nBest\nPlan For You\nThe Pro plan costs 5 dollars.", None),
        ("Bring:\n- a towel\n- a cap", None),
        ("My trip:\nFrom: Paris\nTo: Rome\nDate: 4 March 2026", None),
        ("On Monday, my bank wrote:\nThe card is blocked.", None),
        ("Groups:\n> 10 people get 5% off.", None),
        ("Type <your name> or <br> there, as a < b.", None),
        ("Hi Kofi the pool is cold!\nWhy?", None),
        ("It is 28.\nThanks!\nOne More Thing\nIs there a sauna?", None),
        ("Hi,\nIt is 28.\n\nCheers,\nKofi\n\nP.S. Bring a cap.", "It is 28. P.S. Bring a cap."),
        ("It is 28.\n-- \nKofi Adu\nHarbor Hotel", "It is 28."),
        ("It is 28.\n\nKofi Adu\nHarbor Hotel | 555-0100", "It is 28."),
        ("It is 28.\n\nGet Outlook for iOS", "It is 28."),
        ("It is 28.\n\nThis e-mail is confidential, and for its addressee only.", "It is 28."),
        (
            "It is 28.\n\n-----Original Message-----\nFrom: Ines Roth\nSent: 4 March 2026 09:10\n"
            "To: Hotel\nSubject: Pool\n\nIt is 12.",
            "It is 28.",
        ),
        (
            "On Sundays it is 28.\nOn 4 Mar 2026, at 09:10, Ines Roth wrote:\n> It is 12.",
            "On Sundays it is 28.",
        ),
        (
            "On Wed, Mar 4, 2026 at 9:10 AM Ines Roth <\nines@mail.example> wrote:\n\n"
            "> Is it 12?\nNo, 28.\n> Open?\nDaily.",
            "No, 28. Daily.",
        ),
        ("It is 28.\n\nW dniu 4.03.2026 o 09:10, Ines pisze:\n> It is 12.", "It is 28."),
        (
            '<div>It is 28.</div><div class="gmail_quote"><div>Am 04.03.2026 um 09:10 schrieb '
            "Ines &lt;i@mail.example&gt;:<br></div><blockquote><p>It is 12.</p></blockquote></div>",
            "It is 28.",
        ),
        (
            "<style>p{}</style><!-- x --><ul><li>Pool</li><li>Sa<b>un</b>a&nbsp;<i@m.example></li>"
            '</ul><a href="https://h.example">Book</a><table><tr><td>A</td><td>5</td></tr></table>',
            "Pool Sauna <i@m.example> Book (https://h.example) A 5",
        ),
        (
            "Fish &amp; chips at https://h.example/?a=1&copy=2",
            "Fish & chips at https://h.example/?a=1&copy=2",
        ),
        ("> Is the pool heated?\n\nYes.", "Yes."),
    ],
)
def test_a_body_keeps_its_own_words_and_no_others(read, body, words):
    rows = [{"from": "Ines Roth", "body": ASKED}, {"from": "Kofi Adu", "body": body}]
    assert read(rows) == [[LINES[0], f"Kofi Adu: {words or ' '.join(body.split())}"]]


def comment(author, minute, body, **fields):
    created = f"2026-03-04T09:{minute}:00Z"
    own = {"type": "Comment", "author_id": author, "audit_id": minute, "public": True}
    return own | {"body": body, "created_at": created} | fields


COMMENTS = [
    comment(1, 10, ASKED),
    comment(2, 11, "It leaks.", public=False),
    comment(2, 12, ANSWERED),
]
USERS = [
    {"id": 1, "name": "Ines Roth", "role": "end-user"},
    {"id": 2, "name": "Kofi Adu", "role": "admin"},
]
LIVE_CHAT = (
    "Chat started: 2026-03-04 09:10 AM UTC\n\n(09:10:00 AM) *** Ines Roth joined the chat ***\n"
    f"(09:10:05 AM) {LINES[0]}\n(09:11:05 AM) {LINES[1]}"
)


@pytest.mark.parametrize(
    "export",
    [
        {"comments": COMMENTS[::-1], "users": USERS},
        {"ticket": {"id": 5, "requester_id": 1}, "comments": COMMENTS, "users": USERS},
        {"tickets": [{"id": 4}, {"id": 5, "comments": COMMENTS}], "users": USERS},
        {
            "audits": [{"ticket_id": 5, "events": [{"type": "Change"}, c]} for c in COMMENTS],
            "users": USERS,
        },
        {"comments": [comment(-1, 10, LIVE_CHAT, via={"channel": "chat_transcript"})]},
    ],
)
def test_zendesk(read, export):
    assert read(export) == [LINES]


def test_a_zendesk_agent_who_writes_first_is_still_the_responder(tmp_path):
    comments = [comment(2, 10, "We are closed."), comment(1, 11, "Why?")]
    (tmp_path / "a.json").write_text(json.dumps({"comments": comments, "users": USERS}))
    [session] = parse_sessions(read_rows(tmp_path / "a.json"))
    assert [turn.role for turn in session.turns] == ["responder", "seeker"]


def test_intercom_replies_come_with_any_action(read):
    record = json.loads(WRITERS["Intercom"]([*CHAT, ("Kofi Adu", "It leaks.")]))
    reply, note = record["conversation_parts"]["conversation_parts"]
    reply["part_type"], note["part_type"] = "assignment", "note_and_reopen"
    assert read({"type": "conversation.list", "conversations": [record] * 2}) == [LINES] * 2


def test_a_slack_export_as_a_zip_and_as_a_folder(read, tmp_path):
    def post(second, user, text, **fields):
        return {
            "type": "message",
            "ts": f"17726{second}.000100",
            "user": user,
            "text": text,
        } | fields

    root = "1772615400.000100"
    files = {
        "users.json": [{"id": "U1", "real_name": "Ines Roth"}, {"id": "U2", "name": "Kofi Adu"}],
        "channels.json": [{"id": "C1", "name": "spa"}],
        "integration_logs.json": [{"user_id": "U1"}],
        "spa/2026-03-04.json": [
            post(15400, "U1", "Is the pool *heated*?", subtype="file_share"),
            post(15401, "U2", "<!here> ask <@U1> in <#C1|spa>, or set `max_temp_c` &lt; 30"),
            post(15402, "U2", "set the topic", subtype="channel_topic"),
            post(
                15403,
                None,
                "",
                subtype="bot_message",
                username="Bell",
                attachments=[{"text": "Open"}],
            ),
        ],
        "spa/2026-03-05.json": [
            post(99000, "U2", ANSWERED, thread_ts=root, subtype="thread_broadcast")
        ],
    }
    packed = {f"Hotel/{name}": json.dumps(value).encode() for name, value in files.items()}
    others = ["Kofi Adu: @here ask @Ines Roth in #spa, or set max_temp_c < 30", "Bell: Open"]
    assert read(zipped(packed | {"__MACOSX/a.json": b"\0"}), "a.zip") == [LINES, others]
    (tmp_path / "Hotel/spa").mkdir(parents=True)
    for name, data in packed.items():
        (tmp_path / name).write_bytes(data)
    found = parse_sessions(read_rows(tmp_path / "Hotel"))
    assert found == parse_sessions(read_rows(tmp_path / "a.zip"))
    assert [session.id for session in found] == [f"spa/{root}", "spa/2026-03-04"]


@pytest.mark.parametrize(
    "reply",
    [
        {"role": "assistant", "content": None, "refusal": ANSWERED},
        {"role": "assistant", "content": [{"type": "refusal", "refusal": ANSWERED}]},
        {"role": "assistant", "content": None, "audio": {"id": "a", "transcript": ANSWERED}},
        {"role": "assistant", "content": [{"type": "output_audio", "transcript": ANSWERED}]},
        {"role": "assistant", "content": [{"thinking": "Hm."}, {"text": ANSWERED}]},
        {
            "role": "model",
            "name": "assistant",
            "parts": [{"text": "Hm.", "thought": True}, ANSWERED],
        },
    ],
)
def test_chat_apis(read, reply):
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "input_text", "text": ASKED}, {"type": "image"}]},
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]},
        {"type": "function_call", "name": "look_up", "arguments": "{}"},
        {"role": "tool", "content": "28"},
        reply,
    ]
    expected = [[f"user: {ASKED}", f"assistant: {ANSWERED}"]]
    if "content" in reply:
        assert read([message | {"chat_id": 1} for message in (messages[1], reply)]) == expected
    for form in (
        messages,
        {"messages": messages},
        [messages],
        "\n".join(map(json.dumps, messages)),
    ):
        assert read(form) == expected


def test_messages_whose_ids_recur_are_a_table(read):
    messages = [{"id": n // 2, "role": "user", "content": "Hi"} for n in range(4)]
    assert read(messages) == [["user: Hi"] * 2] * 2


def mail(sender, minute, body, subject="Pool", html=False, **headers):
    message = EmailMessage()
    ines, kofi = "Ines Roth <ines@mail.example>", "Kofi Adu <kofi@hotel.example>"
    message["From"], message["To"] = (ines, kofi) if sender == "Ines" else (kofi, ines)
    message["Subject"], message["Date"] = subject, f"Wed, 04 Mar 2026 09:{minute}:00 +0000"
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(body, subtype="html" if html else "plain", charset="iso8859-15")
    return message


def mbox(*mails):
    return b"".join(b"From - Wed Mar 04 09:00:00 2026\n" + m.as_bytes() + b"\n" for m in mails)


QUOTING = f"{ANSWERED}\n\nOn Wed, Mar 4, 2026 at 9:10 AM Ines Roth <i@m> wrote:\n> {ASKED}"


def test_a_mailbox_is_read_as_threads(read, caplog):
    reply = mail("Kofi", 12, QUOTING, "Re: Pool", Message_ID="<2@m>", References="<1@m>")
    reply.add_attachment("Prices", filename="prices.txt")
    box = mbox(
        reply,
        mail("Ines", 10, ASKED, Message_ID="<1@m>"),
        mail("Kofi", 11, "I am away.", In_Reply_To="<1@m>", Auto_Submitted="auto-replied"),
        mail("Ines", 20, "<p>Is it 5 €?</p>", html=True, Message_ID="<3@m>"),
        reply,
    )
    assert read(box, "Inbox") == [LINES, ["Ines Roth: Is it 5 €?"]]
    assert "2 attachments, 1 quoted mail, 1 system notice" in caplog.text


def test_mail_files_without_ids_are_threaded_by_subject(tmp_path):
    (tmp_path / "a.eml").write_bytes(mail("Kofi", 12, QUOTING, "RE: Pool").as_bytes())
    (tmp_path / "b.eml").write_bytes(mail("Ines", 10, ASKED).as_bytes())
    [session] = parse_sessions(read_rows(tmp_path))
    assert [(turn.speaker, turn.text) for turn in session.turns] == CHAT


def test_one_mail_gives_the_whole_chain_that_it_quotes(read):
    headers = "From: Kofi Adu <kofi@hotel.example>\nSent: 4 March 2026 09:12\nSubject: RE: Pool"
    body = f"Lovely.\n\nRegards\nInes\n{'_' * 32}\n{headers}\n\n{QUOTING}"
    assert read(mail("Ines", 15, body).as_bytes(), "a.eml") == [[*LINES, "Ines Roth: Lovely."]]


def test_mail_in_several_parts_is_read_whole(read):
    message = mail("Ines", 10, "Is the pool")
    message.add_alternative("<p>Is the pool</p>", subtype="html")
    message.add_attachment(b"\0", "image", "png", disposition="inline")
    message.add_attachment("heated?", disposition="inline")
    assert read(message.as_bytes(), "a.eml") == [LINES[:1]]


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "d/m/yy h:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for n, row in enumerate(rows, 2):
                sheet.write_row(n, 1, row)
    return out.getvalue()


def test_a_workbook_with_a_title_dates_and_other_sheets(read, caplog):
    rows = [
        ["Tickets of March"],
        ["Ticket #", "Created at", "Author", "Public", "Comment"],
        [8812, datetime(2026, 3, 4, 9, 12), "Kofi Adu", True, ANSWERED],
        [8812, datetime(2026, 3, 4, 9, 11), "Kofi Adu", False, "It leaks."],
        [8812, datetime(2026, 3, 4, 9, 10), "Ines Roth", True, ASKED],
    ]
    book = workbook(Totals=[["Sum", 3]], Empty=[], Staff=[["Name"], ["Kofi"]], Chats=rows)
    assert read(book, "a.xlsx") == [LINES]
    assert "left out 2 other sheets, 1 private note" in caplog.text
    with pytest.raises(InputError, match=r"a\.xlsx, sheet Chats, row 4: role 'boss'"):
        read(workbook(Chats=[["role", "text"], ["boss", "Hi"]]), "a.xlsx")


def test_an_edited_sheet_may_be_saved_as_a_workbook(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(Points=[["id", "point"], [7, ANSWERED]]))
    [row] = read_sheet(tmp_path / "a.xlsx", ["id", "point"])
    assert row.fields == {"id": "7", "point": ANSWERED}


def test_parquet_may_hold_records(read):
    messages = [{"role": "user", "name": name, "content": text} for name, text in CHAT]
    table = pyarrow.Table.from_pylist([{"messages": messages, "audio": b"\0"}])
    write_table(table, out := io.BytesIO())
    assert read(out.getvalue(), "a.parquet") == [LINES]


def test_references_may_be_a_workbook(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(A=[["dialogue", "summary"], [LINES[0], "A pool."]]))
    assert read_texts(tmp_path / "a.xlsx", "reference").examples == [(("A pool.",),)]


def test_other_libraries_load_only_for_their_formats_and_parquet_names_its_extra():
    script = """
import sys
sys.modules["pyarrow"] = None
from dialkpg.readers import read_rows
read_rows("tests/cases/formats/role_admin.csv")
print(*{"dateutil", "pysubs2", "python_calamine", "quotequail", "selectolax"} & set(sys.modules))
read_rows("tests/cases/formats/tickets.parquet")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "\n"
    assert done.stderr.endswith("Parquet needs pip install 'dialkpg[parquet]'\n")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (zipped({"word/document.xml": b""}), {}, "a Word document; save it as plain text"),
        ('// chats\n{"id": 1, "dialogue": "Al: Hi"}', {}, "line 1: not JSON"),
        ("From: Al\n\nHi".encode("utf-16"), {"name": "a.eml"}, "save the mail again"),
        ("wann,from,text\n4.3.26 9:11,Al,b\n4.3.26 9:10,Bo,a", {}, "give --column 'date=wann'"),
        (b"Al: \xff", {"encoding": "utf-8"}, "not utf-8 text .*; name another --encoding"),
        (b"Al: Hi", {"encoding": "klingon"}, "--encoding klingon: no text encoding has that name"),
    ],
)
def test_a_refusal_names_the_fix(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)
