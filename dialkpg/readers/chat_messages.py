"""The messages of chat APIs (OpenAI's, Anthropic's, Gemini's) and of ShareGPT, as turns."""

from collections.abc import Iterator

from dialkpg.readers.roles import is_machine
from dialkpg.readers.rows import Row

_LIST_FIELDS = ("messages", "conversations", "contents")
_SHAREGPT_TOOLS = frozenset({"function_call", "function_response", "observation"})


def message_field(row: Row) -> str | None:
    """The field in which a record lists its messages."""
    return next(filter(row.is_list, _LIST_FIELDS), None)


def parts_text(message: Row, field: str) -> str:
    """The words in a list of parts. Pictures, tools' calls and a model's reasoning have none."""
    texts = []
    for n, item in enumerate(message.fields[field], 1):
        part = Row({"text": item} if isinstance(item, str) else item, f"{message.place}, part {n}")
        if not part.fields.get("thought"):
            texts.append(part.lines("text", "refusal", "transcript"))
    return " ".join(texts)


def said_instead(message: Row) -> str:
    """What a reply without content has: a refusal, or the transcript of its audio."""
    audio = message.child("audio") if isinstance(message.fields.get("audio"), dict) else message
    return message.lines("refusal") or audio.lines("transcript")


def _words(message: Row) -> str:
    field = next((name for name in ("text", "content", "parts", "value") if name in message), "")
    content = parts_text(message, field) if message.is_list(field) else message.lines(field)
    return content if content.strip() else said_instead(message)


def _is_said(message: Row) -> bool:
    """OpenAI's Responses API lists calls and reasoning among the messages, without a role."""
    if sender := message.text("role", "from", "speaker", "name"):
        is_call = message.text("type") == "function_call" or sender in _SHAREGPT_TOOLS
        return not is_call and not is_machine(message.text("role", "from"))
    return message.text("type") != "reasoning"


def message_turns(record: Row) -> Iterator[Row]:
    field = "messages" if "messages" in record else message_field(record) or ""
    for message in filter(_is_said, record.rows(field, "message")):
        if (text := _words(message)).strip():
            speaker = message.text("speaker", "name", "from")
            yield Row(message.fields | {"speaker": speaker, "text": text}, message.place)
