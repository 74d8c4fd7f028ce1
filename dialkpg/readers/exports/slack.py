"""Slack's exports: a file for each day of a channel, and `users.json` beside the channels."""

import html
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath

from dialkpg.readers.dates import iso_date
from dialkpg.readers.rows import Message, Row, conversation
from dialkpg.readers.sources import Source

_USER_FILES = ("users.json", "org_users.json")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
_TIMESTAMP = re.compile(r"\d{9,10}\.\d+")
# Every other subtype is a notice, such as a join, or the record of an edit.
_SPOKEN = frozenset(
    {None, "bot_message", "me_message", "file_share", "thread_broadcast", "reply_broadcast"}
)
_REFERENCE = re.compile(r"<((?:[@#!]|\w+:)[^<>|\n]+)(?:\|([^<>\n]*))?>")
_STYLE = re.compile(
    r"```(.+?)```|`([^`\n]+)`|(?<![\w/])([*_])(?=\S)([^*_\n]+)(?<=\S)\3(?!\w)", re.S
)


def metadata(paths: Collection[PurePath]) -> tuple[set[PurePath], set[PurePath]]:
    """Of a folder's files, an export's lists of users, and all its files that are no channel's."""
    roots = {path.parent.parent for path in paths if _DAY_FILE.fullmatch(path.name)}
    roots &= {path.parent for path in paths if path.name in (*_USER_FILES, "channels.json")}
    own = {
        path
        for path in paths
        if path.suffix == ".json"
        and not _DAY_FILE.fullmatch(path.name)
        and (path.parent in roots or path.name == "canvas_in_the_conversation.json")
    }
    return {path for path in own if path.name in _USER_FILES}, own


def _is_message(fields: object) -> bool:
    if not isinstance(fields, dict):
        return False
    stamp = fields.get("ts")
    return "type" in fields and isinstance(stamp, str) and bool(_TIMESTAMP.fullmatch(stamp))


def matches(source: Source) -> bool:
    first = source.first
    is_page = first.is_list("messages") and any(map(_is_message, first.fields["messages"][:1]))
    return is_page or _is_message(first.fields)


def _plain(markup: str, names: Mapping[str | None, str]) -> str:
    def reference(match: re.Match[str]) -> str:
        target, label = match.groups()
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label and label not in target else label or target

    text = _STYLE.sub(lambda match: match[1] or match[2] or match[4], markup)
    text = re.sub(r"(?m)^&gt; (?!\d)", "", _REFERENCE.sub(reference, text))
    return re.sub(r"&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), text)


def _markup(message: Row) -> str:
    """An app may leave `text` empty, and write in blocks or attachments."""
    if text := message.lines("text"):
        return text
    blocks = (b for b in message.rows("blocks", "block") if isinstance(b.fields.get("text"), dict))
    parts = [*(block.child("text") for block in blocks), *message.rows("attachments", "attachment")]
    return "\n".join(part.lines("text", "fallback") for part in parts)


def _name(user: Row) -> str | None:
    return user.text("real_name") or user.child("profile").text("real_name") or user.text("name")


def _seconds(message: Row) -> float:
    if not _TIMESTAMP.fullmatch(stamp := message.raw_text("ts")):
        raise message.error(f"'ts' must be seconds since 1970, not '{stamp[:40]}'")
    return float(stamp)


def _messages(source: Source) -> Iterator[Row]:
    for record in source.records():
        for message in record.rows("messages", "message") if "messages" in record else [record]:
            if message.text("subtype") in _SPOKEN:
                yield message
            else:
                source.left_out["system notice"] += 1


def _threads(messages: list[Row]) -> dict[str, list[Row]]:
    """By their first message's time. Messages outside threads make a conversation a day."""
    roots = {message.text("thread_ts") for message in messages}
    threads: dict[str, list[Row]] = {}
    once = {(message.text("ts"), message.text("user")): message for message in messages}
    for message in sorted(once.values(), key=_seconds):
        stamp = message.raw_text("ts")
        own = stamp if stamp in roots else (iso_date(stamp) or "")[:10]
        threads.setdefault(message.text("thread_ts") or own, []).append(message)
    return threads


def read(*sources: Source) -> Iterator[Row]:
    names: dict[str | None, str] = {}
    channels: dict[PurePath, list[Row]] = {}
    for source in sources:
        if source.path.name in _USER_FILES:
            names |= {user.text("id"): name for user in source.records() if (name := _name(user))}
            continue
        is_day = _DAY_FILE.fullmatch(source.path.name)
        channel = source.path.parent if is_day else source.path
        channels.setdefault(channel, []).extend(messages := list(_messages(source)))
        for message in messages:
            if "user" in message and (name := _name(message.child("user_profile"))):
                names.setdefault(message.text("user"), name)

    def said(message: Row) -> Message:
        speaker = names.get(message.text("user")) or message.child("bot_profile").text("name")
        speaker = speaker or message.text("username", "user", "bot_id") or ""
        return Message(speaker, _plain(_markup(message), names), iso_date(message.text("ts")))

    for channel, messages in channels.items():
        for key, thread in _threads(messages).items():
            id_ = f"{channel.stem}/{key}".lstrip("/")
            if (row := conversation(id_, map(said, thread), thread[0].place)).fields["turns"]:
                yield row
