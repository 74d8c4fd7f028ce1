"""The checker's passages, its training data, and the shipped model."""

import random

import pytest

from dialkpg.knowledge.checker import (
    CONFLICTS,
    ENTAILS,
    SUPPORTED,
    Checker,
    encode,
    passage,
    with_short_links,
)
from dialkpg.networks.bert import Roberta
from dialkpg.records import Session, Turn
from preprocess.checker import corruptions, exchanges, relations, support
from preprocess.checker.__main__ import CONFIG
from preprocess.service.labels import FalseVariant, Labelled, Point, Span


def chat(*texts):
    sides = ("Customer", "seeker"), ("Agent", "responder")
    return Session(
        "s", tuple(Turn(sides[n % 2][0], t, sides[n % 2][1]) for n, t in enumerate(texts))
    )


def test_a_passage_has_the_evidence_the_opening_and_the_nearest_turns():
    texts = [
        "hi",
        "hello",
        "my fan will not spin",
        *(f"turn{n} " + "word " * 20 for n in range(3, 40)),
    ]
    lines = passage(chat(*texts), {21}).splitlines()
    assert [line.split()[1] for line in lines] == [
        "my",
        "turn19",
        "turn20",
        "turn21",
        "turn22",
        "turn23",
    ]
    assert lines[3] == f"Agent: {texts[21].strip()}"
    assert sum(len(line.split()) for line in lines) <= 120


def test_long_evidence_stays_whole_and_keeps_its_correction():
    text = passage(chat("word " * 99 + "price?", "fact " * 300, "Sorry, it is 6 euros."), [1])
    assert text.count("fact") == 300
    assert text.count("word") < 40
    assert "price?" in text
    assert text.endswith("Sorry, it is 6 euros.")


def test_a_passage_names_roles_and_other_speakers():
    session = Session("s", (Turn("kez", "a\nb", "seeker"), Turn("", "c", "responder")))
    assert passage(session, [1]) == "Customer (kez): a b\nAgent: c"


def test_links_keep_their_host_and_their_identity():
    pair = "https://www.k.example/a?b=1 or http://k.example/c/.", "k.example: www.k.example/c"
    assert with_short_links(pair) == ("k.example/1 or k.example/2.", "k.example: k.example/2")


def test_windows_cover_a_long_premise_and_fit_the_positions():
    bert, premise = Roberta(CONFIG.base), " ".join(map(str, range(900)))
    for statement in "Short.", "long " * 900:
        windows = encode((premise, statement), bert)
        assert max(len(window.tokens) for window in windows) == 512
        assert {t for w in windows for t in w.tokens} >= set(bert.tokenizer.encode(premise).ids)
    assert len(encode(("", ""), bert)) == 1


@pytest.mark.parametrize(
    ("edit", "statement", "expected"),
    [
        (corruptions.negate, "Dogs can come.", "Dogs cannot come."),
        (corruptions.negate, "The pool isn't heated.", "The pool is heated."),
        (corruptions.negate, "No fee is due.", None),
        (corruptions.drop_condition, "The pass is free if you are 60.", "The pass is free."),
        (corruptions.drop_condition, "Open the lid to see if it is wet.", None),
    ],
)
def test_a_corruption_applies_only_where_it_fits(edit, statement, expected):
    assert edit(statement) == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (
            "A towel costs $2.",
            {"A towel is free.", *(f"A towel costs ${n}." for n in (3, 4, 7, 14))},
        ),
        ("Files are capped at one GB.", {f"Files are capped at one {u}." for u in ("MB", "TB")}),
        ("The Breeze 2 is quiet.", {None}),
    ],
)
def test_a_value_changes_and_a_name_does_not(statement, expected):
    assert {corruptions.change_value(statement, random.Random(n)) for n in range(99)} == expected


def test_swaps_and_splices_use_what_was_said():
    rng, said = random.Random(0), "Agent: to Oslo, not to Bergen"
    assert corruptions.swap_word("Ships go to Oslo.", said, rng) == "Ships go to Bergen."
    spliced = corruptions.splice("Red fans weigh 2 kg.", "Tall lamps weigh nine pounds.", rng)
    assert spliced == "Red fans weigh nine pounds."


SESSION = chat("How long do I have to return a lamp?", "You get 14 days to send lamps back.")
POINT = Point("Lamps can be returned for 14 days.", "How long?", (Span(1, 0, 35),))


def test_a_correction_makes_the_new_value_the_true_one():
    for seed in range(10):
        old, new = exchanges.retraction(SESSION, POINT, random.Random(seed))
        assert (old.statement, old.holds, new.holds) == (POINT.text, False, True)
        amount = new.statement.removeprefix("Lamps can be returned for ").rstrip(".")
        assert amount != "14 days"
        assert amount in new.premise.splitlines()[-1]


def test_a_bare_answer_supports_at_most_one_side():
    outcomes = set()
    for seed in range(40):
        yes, no = exchanges.bare_answer(POINT, random.Random(seed))
        assert yes.premise.startswith("Customer: Can Lamps be returned for 14 days?")
        assert no.statement == "Lamps cannot be returned for 14 days."
        assert not (yes.holds and "Agent: No" in yes.premise)
        outcomes.add((yes.holds, no.holds))
    assert outcomes == {(True, False), (False, True), (False, False)}


def test_a_false_variant_shares_its_points_passage():
    false = FalseVariant("Lamps can be returned for 40 days.", "amount", 0)
    item = Labelled(SESSION, "valid", (POINT,), false_points=(false,))
    true, variant, *_ = support.for_scoring([item])
    assert (true.holds, variant.holds, variant.kind) == (True, False, "point: amount")
    assert true.premise == variant.premise == passage(SESSION, {1})


def test_validation_pairs_share_no_statement_with_training():
    train, valid = relations.read_pairs(relations.PAIRS)
    assert 0.09 < len(valid) / len(train) < 0.13
    assert {text for p in train for text in p[1:]}.isdisjoint(t for p in valid for t in p[1:])


@pytest.fixture(scope="module", params=["auto", "fp32"])
def checker(request):
    return Checker(request.param, "cpu")


@pytest.mark.parametrize(
    ("texts", "true", "false"),
    [
        (
            ("Is the sauna open on Mondays?", "No, sorry."),
            "The sauna is not open on Mondays.",
            "The sauna is open on Mondays.",
        ),
        (
            ("how much is bike hire", "It's 12 euros a day.", "ok", "Sorry, I meant 15 euros."),
            "Bike hire is 15 euros a day.",
            "Bike hire is 12 euros a day.",
        ),
        (
            ("My kettle leaks", "Tighten the filter cap to stop that."),
            "To stop a kettle leaking, tighten the filter cap.",
            "To stop a kettle leaking, replace the power cord.",
        ),
    ],
)
def test_the_shipped_checker_judges_support(checker, texts, true, false):
    said = passage(chat(*texts), {1})
    yes, no, again = checker.support([(said, true), (said, false), (said, true)])
    assert yes == again >= SUPPORTED > no


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("The museum is closed on Mondays.", "On Mondays the museum does not open.", (True, False)),
        ("The pool opens at 7.", "The pool opens at 9.", (False, True)),
        ("A locker costs 2 euros.", "Lockers are free.", (False, True)),
        ("The red kayak costs 300 euros.", "The blue canoe costs 450 euros.", (False, False)),
    ],
)
def test_the_shipped_checker_relates_statements(checker, first, second, expected):
    entails, conflicts = zip(*checker.relations([(first, second), (second, first)]), strict=True)
    assert (min(entails) >= ENTAILS, sum(conflicts) / 2 >= CONFLICTS) == expected


def test_no_pairs_load_no_model(tmp_path):
    checker = Checker(folder=tmp_path)
    assert checker.support([]) == checker.relations([]) == []
