"""Numbers, units, codes and links are compared exactly."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg.knowledge.quantities import are_said, have_same_literals, without_amounts
from dialkpg.text.links import ShortLinks


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("It takes 14 days.", "It takes two weeks.", True),
        ("It costs $1,000.00.", "It costs 1000 dollars.", True),
        ("The fee is 5%.", "The fee is five percent.", True),
        ("A 24-hour limit", "A limit of one day", True),
        ("Take 50 mcg.", "Take 50 mg.", False),
        ("Take 5g.", "Take 5mg.", False),
        ("Take it once a week.", "Take it once a day.", False),
        ("It opens at 9 am.", "It opens at 9 pm.", False),
        ("It takes 30 days.", "It takes one month.", False),
        ("A pays 4% and B 1%.", "A pays 1% and B 4%.", False),
        ("Error E12 is heat.", "Error E21 is heat.", False),
        ("Dial 0800.", "Dial 800.", False),
        ("See https://a.example/X.", "See https://a.example/x.", False),
    ],
)
def test_two_statements(a, b, same):
    assert have_same_literals(a, b) == have_same_literals(b, a) == same


@pytest.mark.parametrize(
    ("statement", "turn", "is_said"),
    [
        ("Engraving costs 6.49.", "We charge 6.49", True),
        ("It takes 5 days.", "five or more working days", True),
        ("The K200 weighs 2 kg.", "the k200 is 2kg", True),
        ("No one may enter.", "Nobody may enter", True),
        ("The dose is 50 mg.", "The dose is 50 mcg", False),
        ("It takes 4 days.", "It takes 14 days", False),
        ("Write to help@a.example.", "Write to sales@a.example", False),
        ("See https://a.example/b", "See https://a.example/b/c", False),
    ],
)
def test_a_statement_against_its_evidence(statement, turn, is_said):
    assert are_said(statement, [turn]) == is_said


def test_only_amounts_are_taken_out():
    assert without_amounts("K2 takes 5 days, ok", "K2 needs $3") == (
        "K2 takes some days, ok",
        "K2 needs some days",
    )
    assert without_amounts("K2 takes 5 days", "K3 takes 3 days") is None


_WORDS = ["5", "1,200", "mg", "$3.50", "one", "a", "K2", "7am", "http://a", "www.b.example/1", "."]
texts = st.lists(st.sampled_from(_WORDS) | st.text(max_size=5), max_size=12).map(" ".join)


@given(texts)
def test_a_text_agrees_with_itself(text):
    assert are_said(text, [text])
    assert len(set(without_amounts(text, text))) == 1


@given(st.lists(texts, max_size=4))
def test_short_links_come_back_exactly(turns):
    links = ShortLinks(turns)
    assert [links.restored(links.shortened(turn)) for turn in turns] == turns
