"""The largest input that is read. Each limit is far above real use; a day's meeting is a tenth."""

from dialkpg.errors import InputError

FILE_BYTES = 1_000_000_000
CONVERSATION_CHARACTERS = 5_000_000
CONVERSATION_TURNS = 100_000


def check_file(name: str, size: int, *, expanded: bool = False) -> None:
    if size > FILE_BYTES:
        cause = f"{'expands to ' * expanded}over {FILE_BYTES:,} bytes"
        raise InputError(f"{name}: {cause}; split it into a folder of smaller files")


def check_conversation(place: str, turns: int = 0, characters: int = 0) -> None:
    """Call it before a text is split into words, which take ten times its memory."""
    for size, limit, unit in (
        (turns, CONVERSATION_TURNS, "turns"),
        (characters, CONVERSATION_CHARACTERS, "characters"),
    ):
        if size > limit:
            raise InputError(
                f"{place}: a conversation of {size:,} {unit} is over the limit of {limit:,}; "
                "give each conversation its own id, record or file"
            )
