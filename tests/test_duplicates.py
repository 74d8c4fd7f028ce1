"""With the real sentence encoder."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg.corpus.trimming import trim_sentence
from dialkpg.metrics.claims import Claim, Said
from dialkpg.metrics.matching import Matcher, differ_in_detail


@pytest.mark.parametrize(
    "pair",
    [
        ("Refunds take 14 days.", "It takes 14 days to get a refund."),
        ("Fog is written by Ann Moss", "Ann Moss wrote Fog"),
        ("The warranty lasts two years.", "The warranty is valid for 2 years."),
        (
            "Water damage is not covered by the warranty.",
            "The warranty doesn't cover water damage.",
        ),
        ("The hotel has a big outdoor pool.", "There is a large outdoor pool at the hotel."),
        ("The daily limit is 5,000 euros.", "the daily limit is 5000 euros"),
    ],
)
def test_reworded_duplicates_are_merged(encoder, pair):
    assert len(Matcher(encoder).merge(pair)) == len(Matcher(encoder).merge(pair[::-1])) == 1


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("Refunds reach your bank account within {} days.", "14", "30"),
        ("Refunds reach your bank account within {} days.", "three", "five"),
        ("Refunds reach your bank account within 3 {}.", "days", "weeks"),
        ("The late fee for library books is {} euros a week.", "1.5", "5.1"),
        ("The hotel pool opens every day at 9 {}.", "am", "pm"),
        ("The hotel pool {} every day at noon.", "opens", "closes"),
        ("{} manages the night shift at the main office.", "Alice", "Alicia"),
        ("The night shift at the main office is run by {}.", "Ann Moss", "Ann Ross"),
        ("Standard delivery of parcels is free{}.", "", " in Germany"),
        ("{} was contested at the Summer Olympics", "Tennis", "Table tennis"),
        ("Water damage {} covered by the laptop warranty.", "is", "is not"),
        ("You {} bring small dogs on board the ferry.", "can", "can't"),
        ("Take the tablets with water {} each meal.", "before", "after"),
        ("Ann Moss {} The Long Fog of Winter", "directed", "wrote"),
        ("Ann Moss {} Belgium", "is from", "played for"),
        ("Small {} are allowed in the hotel rooms.", "cats", "dogs"),
        ("In the final, {} by two goals.", "Spain beat Italy", "Italy beat Spain"),
    ],
)
def test_points_that_differ_in_a_detail_are_not(encoder, template, one, other):
    points = [template.format(one), template.format(other)]
    assert Matcher(encoder).merge(points) == points


def test_the_fuller_wording_stays_in_the_first_ones_place(encoder):
    points = ["Cats are small mammals.", "Dogs bark.", "Cats are small, furry mammals."]
    assert Matcher(encoder).merge(points) == [points[2], points[1]]


@given(st.text(max_size=40), st.text(max_size=40))
def test_any_text_is_a_claim_that_agrees_with_itself(text, other):
    a, b = Claim.of(text), Claim.of(other)
    assert not differ_in_detail(a, a)
    assert differ_in_detail(a, b) == differ_in_detail(b, a)
    assert Said([text]).has_particulars(a)


@pytest.mark.parametrize(
    ("knowledge", "kept"),
    [
        ("Owls (order Strigiformes) are birds that hunt mice.", "Owls are birds that hunt mice."),
        ("Owls, also known as Strigidae, are birds that hunt.", "Owls are birds that hunt."),
        ("Since 1990, owls have hunted mice at night.", "Owls have hunted mice at night."),
        ("Owls can hunt at night, which Pliny noted in his books.", "Owls can hunt at night."),
        ("Owls are night birds that hunt mice in Peru.", "Owls are night birds that hunt mice."),
        ("Owls can hunt at night, such as for mice.", "Owls can hunt at night, such as for mice."),
        ("Owls are a group of 200 birds.", None),
        ("Feathers muffle the sound of flight.", None),
    ],
)
def test_a_sentence_keeps_what_was_said(knowledge, kept):
    assert trim_sentence(knowledge, Said(["Owls are birds.", "They hunt mice at night!"])) == kept
