"""Conversations written as each tool exports them, for round trips and for the benchmark."""

import csv
import gzip
import html
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from typing import Any, NamedTuple

lazy import pyarrow
lazy import xlsxwriter
lazy from pyarrow.parquet import write_table

type Chat = Sequence[tuple[str, str]]  # speakers and their words

_START = datetime(2026, 3, 13, 9, tzinfo=UTC)


class Said(NamedTuple):
    n: int
    name: str
    text: str
    at: datetime
    asks: bool


def _said(chat: Chat) -> Iterator[Said]:
    for n, (name, text) in enumerate(chat):
        yield Said(n, name, text, _START + timedelta(seconds=n), name == chat[0][0])


def _lines(line: Callable[[Said], str], top: str = "") -> Callable[[Chat], bytes]:
    return lambda chat: (top + "".join(line(said) + "\n" for said in _said(chat))).encode()


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


def _offset(said: Said, mark: str = ".") -> str:
    return f"{said.n // 3600:02}:{said.n // 60 % 60:02}:{said.n % 60:02}{mark}000"


def _delimited(rows: Iterable[Sequence[object]], separator: str = ",") -> bytes:
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue().encode()


def _newest_first(chat: Chat, date_format: str = "%Y-%m-%d %H:%M:%S") -> list[Sequence[Any]]:
    rows = [(7, s.at.strftime(date_format), s.name, s.text) for s in _said(chat)]
    return [("Ticket ID", "Date", "Author", "Body"), *reversed(rows)]


def _mail_bodies(chat: Chat) -> bytes:
    body = (
        "<p>Hello,</p><p>{}</p><p>Kind regards,<br>Sam Reed<br>555-0142</p>"
        "<div>On 4 Mar 2026, Al &lt;al@mail.example&gt; wrote:</div><blockquote>Old</blockquote>"
    )
    rows = [(7, name, body.format(html.escape(text))) for name, text in chat]
    return _delimited([("ticket", "author", "body"), *rows])


def _replies(chat: Chat) -> bytes:
    rows = [(s.n + 1, s.name, s.text, s.n or "") for s in _said(chat)]
    return _delimited([("tweet_id", "author_id", "text", "in_response_to_tweet_id"), *rows[::-1]])


def _workbook(chat: Chat) -> bytes:
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for n, row in enumerate(_newest_first(chat)):
            sheet.write_row(n, 0, row)
    return out.getvalue()


def _parquet(chat: Chat) -> bytes:
    rows = [{"ticket": 7, "date": s.at, "author": s.name, "body": s.text} for s in _said(chat)]
    write_table(pyarrow.Table.from_pylist(rows[::-1]), out := io.BytesIO())
    return out.getvalue()


def _zendesk(chat: Chat) -> bytes:
    ids = {name: n for n, name in enumerate(dict(chat), 1)}
    comments = [
        {
            "author_id": ids[s.name],
            "public": True,
            "html_body": f"<div><p>{html.escape(s.text)}</p></div>",
            "created_at": s.at.isoformat(),
        }
        for s in _said(chat)
    ]
    return _json(
        {"comments": comments[::-1], "users": [{"id": n, "name": x} for x, n in ids.items()]}
    )


def _intercom(chat: Chat) -> bytes:
    first, *parts = (
        {
            "part_type": "comment",
            "body": f"<p>{html.escape(s.text)}</p>",
            "created_at": int(s.at.timestamp()),
            "author": {"type": "user" if s.asks else "admin", "name": s.name},
        }
        for s in _said(chat)
    )
    replies = {"conversation_parts": parts}
    return _json({"type": "conversation", "source": first, "conversation_parts": replies})


def zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def _slack(chat: Chat) -> bytes:
    ids = {name: f"U{n}" for n, name in enumerate(dict(chat))}
    messages = [
        {
            "type": "message",
            "user": ids[s.name],
            "text": html.escape(s.text, quote=False),
            "ts": f"{s.at.timestamp():.6f}",
            "thread_ts": f"{_START.timestamp():.6f}",
        }
        for s in _said(chat)
    ]
    users = [{"id": id_, "profile": {"real_name": name}} for name, id_ in ids.items()]
    days = {f"help/2026-03-1{n}.json": _json(messages[n::2]) for n in (0, 1)}
    return zipped(days | {"users.json": _json(users), "channels.json": b"[]"})


def _mbox(chat: Chat) -> bytes:
    mails = []
    for said in _said(chat):
        mail = EmailMessage()
        mail["From"], mail["Date"] = f'"{said.name}" <a@mail.example>', format_datetime(said.at)
        mail["Message-ID"], mail["In-Reply-To"] = f"<{said.n + 1}@m>", f"<{said.n}@m>"
        quoted = "\n\nOn 4 Mar 2026, Al wrote:\n> Old" * (said.n > 0)
        mail.set_content(said.text + quoted, cte="base64")
        mails.append(b"From a@mail.example Fri Mar 13 09:00:00 2026\n" + mail.as_bytes() + b"\n")
    return b"".join(reversed(mails))


def _message(said: Said) -> dict[str, Any]:
    role, content = "user" if said.asks else "assistant", [{"type": "text", "text": said.text}]
    return {"id": f"m{said.n}", "role": role, "name": said.name, "content": content}


WRITERS: frozendict[str, Callable[[Chat], bytes]] = frozendict(
    {
        "record": lambda chat: _json({"turns": [{"speaker": s, "text": t} for s, t in chat]}),
        "JSON Lines table": _lines(
            lambda s: json.dumps({"chat": 1, "from": s.name, "body": s.text})
        ),
        "CSV": lambda chat: _delimited(_newest_first(chat)),
        "CSV, day first": lambda chat: _delimited(_newest_first(chat, "%d/%m/%Y %I:%M:%S %p"), ";"),
        "CSV, mail bodies": _mail_bodies,
        "CSV, reply links": _replies,
        "CSV, gzip": lambda chat: gzip.compress(_delimited(_newest_first(chat))),
        "TSV": lambda chat: _delimited(_newest_first(chat), "\t"),
        "xlsx": _workbook,
        "Parquet": _parquet,
        "transcript": _lines(lambda s: f"{s.name}: {s.text}"),
        "transcript, brackets": _lines(lambda s: f"[{s.name}] {s.text}"),
        "Zendesk": _zendesk,
        "Intercom": _intercom,
        "Slack": _slack,
        "WhatsApp, Android": _lines(
            lambda s: f"{s.at:%-m/%-d/%y, %-I:%M\u202f%p} - {s.name}: {s.text}"
        ),
        "WhatsApp, iOS": _lines(lambda s: f"[{s.at:%d.%m.%y, %H:%M:%S}] {s.name}: {s.text}\r"),
        "Zoom chat": _lines(lambda s: f"{s.at:%H:%M:%S} From {s.name} to Everyone:\n\t{s.text}"),
        "Zoom recording": _lines(lambda s: f"{s.at:%H:%M:%S}\t{s.name}:\t{s.text}"),
        "Zoom captions": _lines(lambda s: f"[{s.name}] {s.at:%H:%M:%S}\n{s.text}\n"),
        "Teams": _lines(lambda s: f"{s.name}   {s.at:%H:%M:%S}\n{s.text}\n"),
        "IRC": _lines(lambda s: f"[{s.at:%H:%M}] <{s.name}> {s.text}\n=== al is now known as bo"),
        "WebVTT": _lines(
            lambda s: f"\n{s.n}\n{_offset(s)} --> {_offset(s)}\n<v {s.name}>{html.escape(s.text)}",
            "WEBVTT\n",
        ),
        "SRT": _lines(
            lambda s: f"{s.n + 1}\n{_offset(s, ',')} --> {_offset(s, ',')}\n{s.name}: {s.text}\n"
        ),
        "WhisperX": lambda chat: _json(
            {"segments": [{"start": s.n, "speaker": s.name, "text": s.text} for s in _said(chat)]}
        ),
        "ShareGPT": lambda chat: _json(
            [{"conversations": [{"from": s, "value": t} for s, t in chat]}]
        ),
        "chat API": lambda chat: _json(list(map(_message, _said(chat)))),
        "mbox": _mbox,
    }
)
