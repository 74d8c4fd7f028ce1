import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee is in at 9 a.m. on Monday.", "Call first!"],
        ["it opens at 9.", "ok?", "yes"],
        ["Use os.Path or example.com/a.B here.", "It works."],
        ["Refunds take 3 days."] * 1000,
    ],
    ids=["abbreviations", "lower case", "no space", "many windows"],
)
def test_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@given(st.text("aB .!?\"'(\né😀"), st.sampled_from([1, 700]))
def test_every_word_is_kept_whole_and_in_order(text, copies):
    assert " ".join(split_sentences(text * copies)).split() == (text * copies).split()
