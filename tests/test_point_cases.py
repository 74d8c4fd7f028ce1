"""The kinds of fault that real chats showed, with their right results. No model trains on them."""

import re
from functools import cache

import pytest

import dialkpg
from tests.commands import ROOT

CASES = ROOT / "tests" / "cases" / "points"
load = cache(dialkpg.load)


@cache
def results(name, model):
    [file] = CASES.glob(f"{name}.*")
    return load(model).points(file)


# What the shipped models get wrong. A close case can pass in another processor's precision.
WRONG = {
    "test_the_points[points-link_without_its_problem]": "the quote keeps an agent's initials",
    "test_the_points[points-correction]": "a corrected dose gives no point",
    "test_the_points[points-retracted]": "a withdrawn answer is kept",
    "test_the_points[extractive-short_answer]": "the answer lacks its question",
    "test_the_points[extractive-link_without_its_problem]": "the link lacks its problem",
    "test_the_points[extractive-correction]": "the value and its correction are two points",
    "test_the_points[extractive-retracted]": "a withdrawn answer is kept",
    "test_the_points[extractive-false_conflict_two_products]": "the fees lack their products",
    "test_what_is_no_conflict[extractive]": "the fees lack their products",
    "test_conflicts_in_other_words[points]": "the checker misses a conflict",
    "test_conflicts_in_other_words[extractive]": "the checker misses a conflict",
    "test_each_point_has_the_subject_of_its_sentence[points]": "the facts are not selected",
    "test_each_point_has_the_subject_of_its_sentence[extractive]": "the facts are not selected",
}


@pytest.fixture(params=["points", "extractive"])
def model(request):
    if reason := WRONG.get(request.node.name):
        request.applymarker(pytest.mark.xfail(raises=AssertionError, reason=reason))
    return request.param


def match(result, *patterns):
    """The index of the one point that each pattern finds, and there is no other point."""
    found = [[n for n, p in enumerate(result.points) if re.search(x, p, re.I)] for x in patterns]
    assert sorted(found) == [[n] for n in range(len(result.points))], result.points
    return [n for [n] in found]


NO = r"(\bno\b|\bnot\b|n't|cannot)"
# For each file, each topic's points
POINTS = {
    "private_details": [[]] * 5,
    "private_account_id": [[]],
    "private_name_and_address": [[]],
    "private_login": [[]],
    "private_voucher": [[]],
    "private_handle": [["^[^@]*K200 kettle is .*trade product[^T]*$"]],
    "chatter": [[]],
    "abuse": [["under 2 kg .*post office"]],
    "greeting_hides_fact": [
        ["^(?!.*Nora).*refunds take 12 days", "^(?!.*Ivo).*Norway on Tuesdays"]
    ],
    "odd_first_words": [["Same day delivery costs 5"], ["Hold baggage costs 30"], ["401 covers"]],
    "abbreviation": [[r"approx\S* 5 euros per month"]],
    "short_answer": [["engraving.* 6.49"]],
    "question_kept_answer_lost": [["blanket.* should be dried indoors"]],
    "link_without_its_problem": [
        ["logged in.*/account-takeover(?!.*/TM)", "files.*example/restore"]
    ],
    "long_link": [[r"https://help.brindle.example/en-us/\S+-k21/8841307/\S+/d07713902\b"]],
    "correction": [["30"], ["250 mg.* children|children.* 250 mg"], ["2000 dollars"]],
    "retracted": [[]],
    "exception": [["food.* pregnant"], []],
    "narrower_subject": [["^Bookings", "^Flexible"]],
    "who_pays_whom": [["landlord pays", "tenant pays"]],
    "false_conflict_added_clause": [["over 18"]],
    "false_conflict_two_products": [["debit.* 0 dollars", "credit.* 95 dollars"]],
}


@pytest.mark.parametrize("name", POINTS)
def test_the_points(name, model):
    for result, patterns in zip(results(name, model), POINTS[name], strict=True):
        match(result, *patterns)


@pytest.mark.parametrize("name", ["same_number_other_unit", "swapped_rates", "yes_against_no"])
def test_each_value_is_a_point_in_conflict_with_the_other(name, model):
    for result in results(name, model):
        every = set(range(len(result.points)))
        assert len(every) > 1
        assert [set(others) for others in result.conflicts] == [every - {n} for n in sorted(every)]


def test_no_is_no_support_for_yes(model):
    canada = results("yes_against_no", model)[0]
    assert (bool(re.search(NO, canada.points[0], re.I)), canada.support) == (True, [2, 1])


def test_conflicts_in_other_words(model):
    refunds, returns = results("missed_conflicts", model)
    fortnight, month, thirty = match(refunds, "14 days|two weeks", "one month", "30 days")
    assert (refunds.support[fortnight], set(refunds.conflicts[fortnight])) == (2, {month, thirty})
    assert returns.conflicts == ((1,), (0,))


def test_what_is_no_conflict(model):
    [clause], [cards] = (
        results(f"false_conflict_{n}", model) for n in ("added_clause", "two_products")
    )
    assert (clause.support, cards.conflicts) == ([2], ((), ()))


def test_each_point_has_the_subject_of_its_sentence(model):
    [result] = results("wrong_subject", model)
    said = (CASES / "wrong_subject.txt").read_text()
    assert len(result.points) > 90
    assert [point for point in result.points if point not in said] == []
