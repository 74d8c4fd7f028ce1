"""Whatever is said, every format gives it back."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialkpg.readers import parse_sessions, read_rows
from tests.export_writers import WRITERS

NAMES = ["Ann", "Zoé", "O'Neil", "Łukasz", "田中", "Bo-2"]
# Each of these is syntax in some format.
SYNTAX = [
    *('"', "'", ",", ";", "|", "&", "<", ">", "-->", "[x]", "(y)", "\\", "😀", "12", "10:30"),
    *("Note:", "From", "to", "text", "id", "https://a.example/?b=1&c=2", "04/03/2026,", "-"),
]
words = st.sampled_from(SYNTAX) | st.text(st.characters(categories=["L"]), min_size=1, max_size=6)
sentences = st.lists(words, max_size=8).map(lambda middle: " ".join(["So", *middle, "then."]))


@st.composite
def chats(draw):
    """Nobody speaks twice running, since captions join such turns."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=3, unique=True))
    texts = draw(st.lists(sentences, min_size=2, max_size=6))
    return [(names[n % len(names)], text) for n, text in enumerate(texts)]


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=25, derandomize=True)
@given(chats())
def test_a_chat_survives_its_export(tmp_path_factory, form, chat):
    (file := tmp_path_factory.getbasetemp() / "export").write_bytes(WRITERS[form](chat))
    [session] = parse_sessions(read_rows(file))
    assert [(turn.speaker, turn.text) for turn in session.turns] == chat
