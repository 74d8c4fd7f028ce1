import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dialkpg.search.repeats import end_at_repeat, last_point_repeats, without_last_repeat
from dialkpg.tokenization.vocabulary import EOS

SEPARATOR = 9
lists = st.lists(st.lists(st.integers(4, 6), max_size=3), min_size=1, max_size=6)


def joined(points):
    return [token for point in points for token in (SEPARATOR, *point)][1:]


@given(lists.filter(joined))
def test_a_repeat_is_a_whole_point_said_before(points):
    *earlier, last = points
    found = last_point_repeats(torch.tensor(joined(points)), SEPARATOR)
    assert found == (bool(last) and last in earlier)


@given(lists)
def test_only_the_repeat_that_ended_a_list_is_taken_off(points):
    *earlier, last = points
    tokens = torch.tensor([*joined(points), EOS])
    kept = tokens[without_last_repeat(tokens, SEPARATOR)].tolist()
    assert kept == [*joined(earlier if last and last in earlier else points), EOS]


def test_a_list_that_repeats_ends_with_its_chance_of_going_on():
    history = torch.tensor([joined([[4, 5], [4, 5]]), joined([[4, 5], [5, 4]])])
    scores = torch.full((2, 10), 0.1).log()
    end_at_repeat(scores, history, SEPARATOR, EOS)
    chances = scores.exp()[:, [EOS, SEPARATOR, 4]].tolist()
    assert chances == [pytest.approx([0.2, 0, 0.1]), pytest.approx([0.1, 0.1, 0.1])]
