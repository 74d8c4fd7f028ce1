"""Conversations as running text: `Name: text` or `[name] text` lines."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from dialkpg.readers.dates import CLOCK, STAMP
from dialkpg.readers.roles import role_in_label
from dialkpg.readers.rows import collapse

_WHEN = rf"(?:{STAMP}|{CLOCK})"
_BRACKETED = rf"[\[(]{_WHEN}[\])]"
# The colon of a time (10:30) or a link (https://) does not end a speaker's name.
_NAME_AND_COLON = re.compile(
    rf"(?:{_BRACKETED} ?(?:- )?|{_WHEN} (?:- )?)?"
    rf"([^:]{{1,60}}?) ?(?:{_BRACKETED})?(?<!\d(?=:\d)):(?!//) ?(.*)"
)
_NAME_IN_BRACKETS = re.compile(r"\[([^\W\d][\w .'’-]{0,40})\]:? ?(.*)")
_BOLD_NAME = re.compile(r"^\*\*([^*:]{1,60})(?::\*\*|\*\*:)")
NOTICE_LINE = re.compile(rf"^{_BRACKETED} \*\*\* .* \*\*\*[ \t]*$", re.MULTILINE)  # of live chats
_TITLE_LINES = 3
_SHORT_NAME, _LONG_NAME = 3, 6  # words

# A person who speaks once has the same syntax as these labels of forms and notes.
_HEADER_LABELS = frozenset(
    ("date", "time", "subject", "title", "topic", "participants", "attendees", "duration")
)
_HEADER_LINE = re.compile(rf"^\s?(?:{'|'.join(_HEADER_LABELS)}) ?:", re.IGNORECASE | re.MULTILINE)
_HEADER_LINES = 20
_TEXT_LABELS = _HEADER_LABELS - {"subject"} | frozenset(
    label
    for kind in (
        "note notes nb ps warning caution important tip hint example reminder update edit",
        "step option item reason status error result summary details location",
        "address phone tel email e-mail link url website price cost total adults children",
    )
    for label in kind.split()
)
_PARTICLES = frozenset("al bin da de del della den der di du el la le van von y".split())  # noqa: SIM905

type Labelled = tuple[str, str]  # a label, and the text after it


def labelled(line: str) -> Labelled | None:
    """Of a line with single spaces. Its label may be a speaker's name, or only look like one."""
    match = _NAME_AND_COLON.fullmatch(_BOLD_NAME.sub(r"\1:", line) if line[:1] == "*" else line)
    return (match[1], match[2]) if match else None


def _in_brackets(line: str) -> Labelled | None:
    match = _NAME_IN_BRACKETS.fullmatch(line)
    return (match[1], match[2]) if match else None


def _words(label: str) -> list[str]:
    """Without a remark in brackets, as in "Ann Lee (she/her)"."""
    return label.partition(" (")[0].split()


def is_capitalized(label: str) -> bool:
    """As a name is, and a phrase is not."""
    words = [word for word in _words(label) if word not in _PARTICLES]
    return 0 < len(words) <= _LONG_NAME and not any(word[0].islower() for word in words)


def _is_text_label(label: str) -> bool:
    return label.lower().replace(".", "").strip("*-• 0123456789") in _TEXT_LABELS


def is_turn(line: str) -> bool:
    """Whether a line, taken by itself, looks like `Name: text`."""
    label, _ = labelled(collapse(line)) or ("", "")
    return (is_capitalized(label) or label.isalnum()) and not _is_text_label(label)


def _is_phrase(label: str, *, among_names: bool, is_strict: bool) -> bool:
    """Of a label that stands once. `among_names` is whether the first speaker's has a capital."""
    if is_capitalized(label):
        return False
    if (words := len(_words(label))) > _SHORT_NAME:
        return True
    is_sentence = label[0].islower() or (is_strict and not role_in_label(label))
    return words > 1 and among_names and is_sentence


def speaker_labels(lines: Sequence[Labelled | None], *, names_only: bool = False) -> list[bool]:
    """Which lines begin a turn. A label such as "Note:" or "Children under 12:" is in a turn.

    The first label is a speaker's whatever it looks like, unless `names_only`.
    """
    uses = Counter(line[0] for line in lines if line)
    possible = [label for label in uses if not _is_text_label(label)]
    is_strict = names_only or sum(uses[x] > 1 or is_capitalized(x) for x in possible) > 1
    is_two_sided = {role_in_label(x) for x in possible if uses[x] > 1} == {"seeker", "responder"}
    speakers: dict[str, None] = {}
    found, is_in_list, may_list = [], False, False
    for line, below in pairwise([*lines, None]):
        label, text = line or ("", "")
        if not line or (_is_text_label(label) and (len(possible) > 1 or uses[label] == 1)):
            is_speaker = False
        elif uses[label] > 1 or not (speakers or names_only):
            is_speaker = True
        else:  # a list begins with a phrase, or with two labels that stand once each
            among_names = next(iter(speakers), "A")[:1].isupper()
            is_first = may_list and below is not None and uses[below[0]] == 1
            is_item = (is_in_list or is_first) and len(speakers) > 1 and not role_in_label(label)
            is_word = names_only and bool(speakers) and among_names and label.islower()
            is_phrase = _is_phrase(label, among_names=among_names, is_strict=is_strict)
            is_in_list = is_item or is_word or is_phrase
            is_speaker = not is_in_list
        if is_speaker:
            speakers[label], is_in_list, may_list = None, False, is_two_sided or text.endswith(":")
        found.append(is_speaker)
    return found


def _count_spoken(lines: Sequence[Labelled | None]) -> int:
    return sum(1 for line in lines if line and line[1])


def _speaker_lines(lines: Sequence[str]) -> list[Labelled | None]:
    """By whichever of the two syntaxes more lines have."""
    colons, brackets = list(map(labelled, lines)), list(map(_in_brackets, lines))
    if _count_spoken(brackets) > _count_spoken(colons):
        names = {line[0] for line in brackets if line and line[1]}  # and so not "[laughs]"
        return [line if line and line[0] in names else None for line in brackets]
    return [line if ok else None for line, ok in zip(colons, speaker_labels(colons), strict=True)]


def split_dialogue(dialogue: str) -> list[tuple[str, str]]:
    """Speakers and their words. A line with no speaker continues the turn above it."""
    lines = list(filter(None, map(collapse, dialogue.splitlines())))
    turns: list[tuple[str, list[str]]] = []
    for line, opening in zip(lines, _speaker_lines(lines), strict=True):
        if opening:
            turns.append((opening[0], [opening[1]]))
        elif turns:
            turns[-1][1].append(line)
        else:
            turns.append(("", [line]))
    return [(speaker, collapse(" ".join(parts))) for speaker, parts in turns]


def _is_header_line(line: Labelled | None) -> bool:
    return line is not None and line[0].lower() in _HEADER_LABELS


def _is_form(paragraph: Sequence[Labelled | None], speakers: Collection[str]) -> bool:
    """Whether lines are fields, such as `Ticket: 88` and `Agent: Ann Lee`, and none is a turn."""
    headers = sum(map(_is_header_line, paragraph))

    def is_field(label: str, value: str) -> bool:
        is_name = " " in value and is_capitalized(value) and value[-1].isalpha()
        is_code = re.fullmatch(r"\S*[\d@]\S*", value) is not None
        return is_name or is_code or (headers > 1 and label not in speakers)

    return headers > 0 and all(x and (_is_header_line(x) or is_field(*x)) for x in paragraph)


def split_header(dialogue: str) -> tuple[dict[str, str], str]:
    """The `Date:` and `Subject:` lines above a dialogue, or a paragraph of such; and the rest."""
    if not _HEADER_LINE.search(dialogue, endpos=2000):
        return {}, dialogue
    lines = dialogue.lstrip().splitlines(keepends=True)
    top = [labelled(collapse(line)) for line in lines[: 2 * _HEADER_LINES]]
    end = next((n for n, line in enumerate(top) if not _is_header_line(line)), 0)
    blank = next((n for n, line in enumerate(lines[:_HEADER_LINES]) if not line.strip()), 0)
    if _is_form(top[:blank], below := {line[0] for line in top[blank:] if line}) and below:
        end = blank
    header = {line[0].lower(): line[1] for line in top[:end] if line}
    if "subject" in header and any(line and line[0].lower() == "subject" for line in top[end:]):
        return {}, dialogue  # an interview's subject is a speaker
    return header, "".join(lines[end:])


def title_length(opening: Sequence[str]) -> int | None:
    """How many of a file's first lines are its title; None if no turn follows them."""
    for n, line in enumerate(map(collapse, opening[: _TITLE_LINES + 1])):
        found = labelled(line) or _in_brackets(line)
        if found and not re.search(r'[;|{]|\S,\S|^".*"$', found[0]):
            return n
    return None
