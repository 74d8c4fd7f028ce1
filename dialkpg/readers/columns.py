"""Which column of a table holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence

from dialkpg.readers.rows import Row

_THREADS = "conversation session ticket chat dialogue dialog thread call case interaction"
_DATES = "date timestamp datetime createdat sentat"
# For each field, the usual names of its column, in tiers: an earlier tier wins over a later one.
_USUAL = frozendict(
    text=(
        "text message utterance content body messagetext messagebody",
        "comment msg",
        "plainbody commentbody commenttext fulltext",
        "htmlbody",
    ),
    dialogue=("dialogue dialog transcript", "conversation chat"),
    speaker=(
        "speaker author sender from speakername authorname sendername",
        "name user who",
        "username screenname",
    ),
    role=("role authortype speakertype sendertype authorrole senderrole",),
    id=(
        " ".join(thread + end for thread in _THREADS.split() for end in ("id", "number", "no")),
        f"convid {_THREADS}",
        "id fname",
        "encounterid",
    ),
    date=(
        " ".join(kind + end for kind in ("comment", "message") for end in _DATES.split()),
        _DATES,
        "time created sent",
        "createdon createddate datecreated sentdate datesent postedat messagetime ts",
    ),
    time=("time", "timestamp datetime createdat sentat"),
    topic=("topic",),
    summary=("summary",),
    points=("points",),
    knowledge=("knowledge",),
    message_id=("messageid tweetid commentid postid", "id"),
    reply_to=(
        "inreplyto inreplytoid inreplytostatusid inresponsetotweetid replytoid replytomessageid",
        "replyto",
        "parentid",
    ),
    inbound=("inbound",),
    public=("public ispublic commentpublic publiccomment",),
    private=("private isprivate privatenote", "internal isinternal internalnote"),
    type=("visibility", "messagetype commenttype parttype", "type"),
)
_SPEAKER_IDS = "authorid senderid speakerid"
FIELDS = tuple(_USUAL)
_KNOWN = frozenset(
    {name for tiers in _USUAL.values() for tier in tiers for name in tier.split()} | {"messages"}
) - {"type", "visibility"}

type Columns = Mapping[str, str]  # a field, and its column


def column_key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.lower().replace("#", "no"))


def is_known(column: str, named: Columns) -> bool:
    key = column_key(column)
    return key in _KNOWN or key in map(column_key, named.values())


def has_words(header: Iterable[str], named: Columns) -> bool:
    """Whether a table has a column for what was said."""
    own = [column_key(named[field]) for field in ("text", "dialogue") if field in named]
    usual = " ".join(_USUAL["text"] + _USUAL["dialogue"]).split()
    return not set(own or usual).isdisjoint(map(column_key, header))


def _holds_dialogues(column: str, rows: Sequence[Row], beside_turns: bool) -> bool:
    """A column called "conversation" holds either its id, such as `chat:1001`, or its text."""
    syntax = re.compile(r"[:\]].*[\r\n]+." if beside_turns else r":|^\s*\[\w")
    return any(syntax.search(str(row.fields.get(column))[:5000]) for row in rows)


class _Layout:
    """The columns that have been given to fields so far."""

    def __init__(self, rows: Sequence[Row], named: Columns) -> None:
        self.first = rows[0]
        self.header = list(dict.fromkeys(column for row in rows for column in row.fields))
        self.found: dict[str, str] = {}
        for field, wanted in named.items():
            if not (matches := [c for c in self.header if column_key(c) == column_key(wanted)]):
                columns = ", ".join(self.header)
                raise self.first.error(f"--column {field}={wanted}: the columns are {columns}")
            self.found[field] = matches[0]

    def candidates(self, tiers: Sequence[str], among: Sequence[str] | None = None) -> list[str]:
        free = [
            c for c in (self.header if among is None else among) if c not in self.found.values()
        ]
        matches = ([c for c in free if column_key(c) in tier.split()] for tier in tiers)
        return next(filter(None, matches), [])

    def has(self, field: str) -> bool:
        return field in self.found or bool(self.candidates(_USUAL[field]))

    def assign(self, *fields: str, among: Sequence[str] | None = None) -> None:
        """Give each field that has no column yet its usual one."""
        for field in (field for field in fields if field not in self.found):
            matches = self.candidates(_USUAL[field], among)
            if len(matches) > 1 and field not in ("date", "time"):
                raise self.first.error(
                    f"'{matches[0]}' and '{matches[1]}' could both be the {field}; "
                    f"choose with --column {field}=NAME"
                )
            if matches:
                self.found[field] = matches[0]


def find_columns(rows: Sequence[Row], named: Columns) -> dict[str, str]:
    """Each field's column. With `dialogue` a row is a conversation, else with `text` a turn."""
    layout = _Layout(rows, named)
    found, header = layout.found, layout.header
    beside_turns = layout.has("text") and (layout.has("speaker") or layout.has("role"))
    if not (beside_turns and "text" in named):
        possible = [c for c in header if column_key(c) in " ".join(_USUAL["dialogue"]).split()]
        layout.assign(
            "dialogue", among=[c for c in possible if _holds_dialogues(c, rows, beside_turns)]
        )
    if "dialogue" not in found:
        layout.assign("text")
        if "text" not in found:
            return {}
        layout.assign("speaker", "role")
        if "speaker" not in found and (ids := layout.candidates([_SPEAKER_IDS])):
            found["speaker"] = ids[0]
        if found.keys() & {"speaker", "role"} or layout.has("inbound"):
            if layout.has("reply_to"):
                layout.assign("reply_to", "message_id")
            layout.assign(*(field for field in FIELDS if field not in ("dialogue", "message_id")))
            return found
        if "summary" not in header and not any("\n" in r.lines(found["text"]) for r in rows):
            raise rows[0].error("no column says who speaks; name it with --column speaker=NAME")
        found["dialogue"] = found["text"]
    layout.assign(*(field for field in ("id", "date") if field not in header))
    return found
