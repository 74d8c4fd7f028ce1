"""A message's own words, without quoted mail, greeting, signature and disclaimer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

lazy import quotequail

from dialkpg.readers.dates import CLOCK
from dialkpg.readers.rows import Message, collapse
from dialkpg.readers.transcripts import is_capitalized

# The fixed formulas of a letter. Each must be a whole line, in its usual place.
_GREETING = re.compile(
    r"(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: ([^,!:?]{1,40}))?[,!:]"
)
_CLOSING = re.compile(
    r"(?:(?:with )?(?:best|kind|kindest|warm|warmest) )?(?:regards|wishes)|(?:all the )?best"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|(?:many )?thanks(?: (?:again|(?:and|&) regards))?"
    r"|thank you|cheers",
    re.IGNORECASE,
)
_DEVICE = re.compile(r"(?:Sent from (?:my|Outlook|Mail|Yahoo)|Get Outlook for)(?: [^\s.]+){1,4}\.?")
_POSTSCRIPT = re.compile(r"(?:p\.? ?){1,3}s\b|n\.?b\b", re.IGNORECASE)
_DISCLAIMER = re.compile(
    r"(?=.{0,80}\bthis (?:e-?mail|message|communication)\b)(?=.*\b(?:confidential|privileged))"
    r"(?=.*\b(?:intended|addressee|recipient))",
    re.IGNORECASE,
)
_HEADER = re.compile(r"\*?[^\W\d][\w -]{0,20}:")
_RULE = re.compile(r"[-_]{3,}")
_HEADER_LINES = 8
_LONGEST_INTRODUCTION = 400  # characters
_QUOTED_FROM = 20  # how many earlier messages a bare `>` line is sought in


def _sender(header: str) -> str:
    """The name in `Nora <nora@mail.example>` or `Nora [mailto:...]`, or else the address."""
    name = re.split(r"[<\[]", header)[0] if "@" in header else header
    return name.strip('" ') or header.strip("<>[] ")


def _fields(lines: Iterable[str]) -> dict[str, str]:
    """The sender and date, where these lines introduce an earlier mail."""
    found = quotequail.unwrap("\n".join([*lines, "", "> quoted"])) or {}
    if "text_top" in found or "from" not in found:
        return {}
    if late := re.fullmatch(rf"(\d.*? {CLOCK}) (.+)", found["from"]):  # Gmail puts no comma there
        found |= {"date": f"{found.get('date', '')}, {late[1]}", "from": late[2]}
    is_dated = re.search(r"\d{4}|\d:\d\d|\d/\d", found.get("date", ""))
    is_mail = "@" in found["from"] or "subject" in found or found["type"] == "reply"
    return found if is_dated and is_mail else {}


def _introduction(lines: Sequence[str], n: int) -> tuple[int, dict[str, str]] | None:
    """How many lines from `n` on are "On ... wrote:" or a block of headers, and what they say."""
    window = [collapse(line[:_LONGEST_INTRODUCTION]) for line in lines[n : n + _HEADER_LINES]]
    if window[0].endswith(":") and (fields := _fields(window[:1])):
        return 1, fields
    is_wrapped = len(window) > 1 and window[1].endswith(":") and not _fields(window[1:2])
    if is_wrapped and (fields := _fields(window[:2])):
        return 2, fields
    block = next((i for i, line in enumerate(window) if not _HEADER.match(line)), len(window))
    if block > 1 and (fields := _fields(window[:block])):
        return block, fields
    is_above_quote = next(filter(None, window[1:]), "").startswith(">")
    if is_above_quote and window[0].endswith(":") and re.search(r"\S@|\d:\d\d", window[0]):
        return 1, {}  # in a language that quotequail does not know
    return None


def split_quoted(body: str) -> tuple[str, Message | None]:
    """A mail's own text, and the earlier mail that it quotes or forwards."""
    lines = [line.strip() for line in body.splitlines()]
    for n, line in enumerate(lines):
        if not line or line.startswith(">") or not (found := _introduction(lines, n)):
            continue
        length, fields = found
        own, quoted = lines[:n], lines[n + length :]
        while own and (not own[-1] or _RULE.match(own[-1])):  # such as "-----Original Message-----"
            own.pop()
        if next(filter(None, quoted), "").startswith(">"):  # replies may stand between its lines
            own += ["" if line.startswith(">") else line for line in quoted]
            quoted = [line[1:] for line in quoted if line.startswith(">")]
        sender = _sender(fields.get("from", ""))
        return "\n".join(own), Message(sender, "\n".join(quoted), fields.get("date"))
    return "\n".join(lines), None


def _is_name(line: str) -> bool:
    name = line.lstrip("-–— ").partition(" | ")[0].partition(", ")[0]
    return is_capitalized(name) and name[:1].isalpha() and not re.search(r"[\d:?!]|\w{3}\.$", name)


def _is_sentence(line: str) -> bool:
    is_formula = is_capitalized(line) or _DEVICE.fullmatch(line)
    return line.endswith((".", "?", "!")) and not is_formula


def _begins_signature(lines: Sequence[str], n: int, sender: str, *, is_last: bool) -> bool:
    """`is_last` is whether no sentence follows. Only "Regards," above a name is sure without it."""
    line, below = lines[n], next(filter(None, lines[n + 1 : n + 4]), "")
    if _CLOSING.fullmatch(line.rstrip(",.!")):
        is_formal = line.endswith(",") or line.lower().endswith(("regards", "sincerely"))
        return _is_name(below) and (is_formal or is_last) if below else line.endswith(",")
    if line == "--" or not is_last:
        return is_last
    if lines[n - 1] or lines[max(n - 2, 0)].endswith(":") or not _is_name(line):
        return False
    is_sender = line.lstrip("-–— ") in (sender, sender.partition(" ")[0])
    is_above_device = len(lines) - n <= _HEADER_LINES and _DEVICE.fullmatch(lines[-1])
    return is_sender or bool(is_above_device and all(lines[n:-2]))


def _without_greeting(lines: list[str]) -> list[str]:
    greeting = _GREETING.fullmatch(lines[0])
    is_address = greeting and (" " not in (name := greeting[1] or "") or is_capitalized(name))
    return lines[1:] if is_address and any(lines[1:]) else lines


def _without_signature(lines: list[str], sender: str) -> list[str]:
    """All below a sign-off is its footer, down to any postscript."""
    last = max((n for n, line in enumerate(lines) if _is_sentence(line)), default=0)
    for n in range(1, len(lines)):
        if lines[n] and _begins_signature(lines, n, sender, is_last=n >= last):
            rest = next((i for i in range(n, len(lines)) if _POSTSCRIPT.match(lines[i])), None)
            return lines[:n] + (["", *lines[rest:]] if rest else [])
    return lines[:-1] if len(lines) > 1 and _DEVICE.fullmatch(lines[-1]) else lines


def without_formulas(body: str, sender: str, left_out: Counter[str]) -> str:
    """Without the greeting above it, and the signature and disclaimer below it."""
    if len(lines := [line.strip() for line in body.strip().splitlines()]) < 2:
        return body
    first, *rest = (whole := "\n".join(_without_greeting(lines)).strip()).split("\n\n")
    text = "\n\n".join([first, *(p for p in rest if not _DISCLAIMER.match(collapse(p)))]).strip()
    text = "\n".join(_without_signature(text.split("\n"), sender)).strip()
    left_out["signature"] += text != whole
    return text


def _without_repeats(body: str, earlier: Sequence[str]) -> Iterator[str]:
    """A `>` line with no introduction is a quotation only if someone has said it."""
    for line in body.splitlines():
        words = collapse(line.lstrip("> "))
        if not line.startswith(">"):
            yield line
        elif not any(words in said for said in earlier):
            yield line if words[:1].isdigit() else words  # "> 50 items" is a comparison


def own_words(messages: Iterable[Message], left_out: Counter[str]) -> Iterator[Message]:
    """A helpdesk's messages, in time order. Any of them may have come by mail."""
    earlier: list[str] = []
    for message in messages:
        text = message.text
        if "\n" in text or "\r" in text:
            text, quoted = split_quoted(text)
            left_out["quoted mail"] += quoted is not None
            if ">" in text:
                text = "\n".join(_without_repeats(text, [*map(collapse, earlier[-_QUOTED_FROM:])]))
            text = without_formulas(text, message.speaker, left_out)
        earlier.append(message.text)
        yield message if text is message.text else replace(message, text=text)
