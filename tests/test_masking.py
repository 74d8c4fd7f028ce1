"""Masking: the rules around the tagger, with its chances given, and then the shipped tagger."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg.files.hub import MINILM
from dialkpg.knowledge.masking import Masker, private_in
from dialkpg.knowledge.syntax import card_numbers
from dialkpg.knowledge.tagging import KINDS, LABELS, Tagged, TokenStream, Word
from dialkpg.networks.bert import Bert
from dialkpg.records import Session, Turn
from preprocess.service import labels
from preprocess.tagger.examples import Augmenter, lines_of, windows
from preprocess.tagger.scores import report

MARK = re.compile(r"<(\w+)(?: ([\d.]+))?:(.*?)>")  # <kind:text> or <kind chance:text>


def chat(*lines):
    """Whoever speaks first is the seeker."""
    said = [line.split(": ", 1) for line in lines]
    turns = (Turn(who, text, "seeker" if who == said[0][0] else "responder") for who, text in said)
    return Session("s", tuple(turns))


def tagged_words(marked):
    marks = [(m[1], float(m[2] or 1), m[3]) for m in MARK.finditer(marked)]
    plain = [("name", 0.0, text) for text in MARK.split(marked)[::4]]
    words, offset = [], 0
    for kind, chance, text in [
        *(p for pair in zip(plain, marks, strict=False) for p in pair),
        plain[-1],
    ]:
        spans = (match.span() for match in re.finditer(r"[^\W_]+|\S", text))
        words += [Word(offset + start, offset + end, chance, kind) for start, end in spans]
        offset += len(text)
    return tuple(words)


def found(*lines):
    """A session and what is private in it, had the tagger answered as the lines are marked."""
    session = chat(*(MARK.sub(r"\3", line) for line in lines))
    tagged = [Tagged(*map(tagged_words, line.split(": ", 1))) for line in lines]
    return session, private_in(session, tagged)


@pytest.mark.parametrize(
    ("said", "text", "expected"),
    [
        ("I'm <name:Zoë Varga>", "ZOE VARGA's fan, for varga", "[name]'s fan, for [name]"),
        ("I'm <name:Ann>", "An annual plan", "An annual plan"),
        ("I'm <name:Don>", "Don't, Don", "Don't, [name]"),
        ("I'm <name:Will>", "Will will call", "[name] will call"),
        ("Will it fit? Ask <name:Will>", "Will it fit Will?", "Will it fit [name]?"),
        ("room <id:70> costs 70 euros", "70 euros for room 70", "70 euros for room [id]"),
        ("ask @<handle:imre>_v", "Hi @imre_v, or Imre_V", "Hi [handle], or [handle]"),
        ("order <id:55>-20931", "Order 55 20931, at 55 euros", "Order [id], at 55 euros"),
        ("it is <credential:Tulip42!>", "Type Tulip42! now", "Type [credential] now"),
        ("<address:9 Fern Close, Leeds>", "Fern Close in Leeds", "[address] in Leeds"),
        ("pay with 4111 1111 1111 1111", "4111-1111-1111-1111", "[card]"),
        ("part 4111 1111 1111 1112", "4111 1111 1111 1112", "4111 1111 1111 1112"),
        (
            "see https://a.example/<id:77>/fans",
            "https://a.example/77/fans",
            "https://a.example/77/fans",
        ),
        (
            "see https://<contact:a.example/my-photo>.png",
            "https://a.example/my-photo.png",
            "[contact]",
        ),
    ],
)
def test_a_found_string_is_masked_in_other_texts(said, text, expected):
    _, private = found(f"Customer: {said}")
    assert private.mask(text) == expected
    assert private.occurs_in(text) == (text != expected)


@pytest.mark.parametrize("contact", ["jo@mail.example", "+44 20 7946 0958", "(415) 555-2671"])
def test_a_doubtful_contact_is_private_only_if_a_seeker_gave_it_first(contact):
    doubtful = f"<contact 0.1:{contact}>"
    assert found(f"Customer: {doubtful}", "Agent: ok")[1].mask(contact) == "[contact]"
    _, private = found("Customer: hi", f"Agent: {doubtful}", f"Customer: {doubtful}?")
    assert private.spans == ((), (), ())


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("ask <name 0.1:Isla>", "ask [name]"),
        ("on the <name 0.1:ward>", "on the ward"),
        ("<name 0.08:Kelvo> fans, Kelvo lamps", "Kelvo fans, Kelvo lamps"),
        ("it is <id:KX19> <id 0.02:TLB> <name 0.02:now>", "it is [id] now"),
    ],
)
def test_a_doubtful_word_is_judged_by_its_form_its_repeats_and_its_neighbours(said, expected):
    session, private = found(f"Customer: {said}")
    assert private.mask(session.turns[0].text) == expected


def test_doubtful_strings_can_be_left_alone():
    _, private = found("Customer: <name:Imre> <name 0.1:Varga> here, about <name 0.2:Zipp>")
    assert private.mask("Imre Varga has a Zipp") == "[name] has a [name]"
    assert private.mask("Imre has a Zipp", doubtful=False) == "[name] has a Zipp"
    assert not private.occurs_in("Zipp is fast", doubtful=False)


def test_people_who_speak_are_masked_and_roles_are_not():
    session, private = found(
        "<handle:kez_9>: hi", "Midwife: hello <name 0.1:KEZ_9>", "<name:Agent>: An agent is here"
    )
    assert [(turn.speaker, turn.text) for turn in private.masked(session).turns] == [
        ("[handle]", "hi"),
        ("Midwife", "hello [handle]"),
        ("Agent", "An agent is here"),
    ]
    assert private.spans == ((), ((6, 11, "handle"),), ())


def test_card_numbers_are_found_beside_other_digits():
    text = "5500 0000 0000 0004 09 29, or 378282246310005"
    assert [text[a:b] for a, b in card_numbers(text)] == ["5500 0000 0000 0004", "378282246310005"]


@pytest.fixture(scope="module")
def tokenizer():
    return Bert(MINILM).tokenizer


@given(st.lists(st.text(max_size=400), max_size=6))
def test_windows_label_each_token_once(tokenizer, texts):
    session = Session("s", tuple(Turn(text[:20], text, "seeker") for text in texts))
    stream = TokenStream(session, tokenizer)
    assert [i for _, own in stream.windows() for i in own] == list(range(len(stream.ids)))
    for read, own in stream.windows():
        assert set(own) <= set(read)
        assert len(stream.encoded(read).tokens) == len(stream.encoded(read).features) <= 201


def labelled():
    session = chat("Customer: I am Imre, order 55-20931", "Agent: Thanks Imre")
    marks = ("name", 0, 5, 9), ("id", 0, 17, 25), ("name", 1, 7, 11)
    private = tuple(labels.Private(kind, labels.Span(*span)) for kind, *span in marks)
    return labels.Labelled(session, "train", private=private)


def test_training_labels_follow_the_spans(tokenizer):
    assert KINDS == labels.PRIVATE_KINDS
    [(example, has_private)] = windows(lines_of(labelled()), tokenizer)

    def text(label):
        rows = example.allowed[:, LABELS.index(label)] & (example.allowed.sum(1) == 1)
        return tokenizer.decode(
            [t for t, row in zip(example.encoded.tokens, rows, strict=True) if row]
        )

    assert (text("name"), text("id"), has_private) == ("imre imre", "55 - 20931", True)


def test_augmentation_swaps_a_string_alike_everywhere(tokenizer):
    augment, names = Augmenter(random.Random(0), tokenizer), set()
    for _ in range(20):
        lines = augment(lines_of(labelled()), exchanges=0)
        first, second = (text for line in lines for text, kind in line.pieces if kind == "name")
        assert first == second
        names.add(first)
    assert len(names) > 10
    lines = augment(lines_of(labelled()), exchanges=1500)  # so every exchange is drawn
    assert {kind for line in lines for _, kind in line.pieces} == set(LABELS)


def test_the_scores_count_misses_and_wrong_masks():
    _, private = found("Customer: I am <name:Imre>, order 55-20931", "Agent: <name:Thanks> Imre")
    table = report([labelled()], [private])
    assert "| Spans masked: all | 2 of 3," in table
    assert "| Spans masked: id | 0 of 1," in table
    assert "| Masks that are right: all | 2 of 3," in table


@pytest.fixture(scope="module", params=["auto", "fp32"])
def masker(request):
    return Masker(request.param, "cpu")


def test_the_shipped_tagger_masks_the_customer_and_not_the_company(masker):
    session = chat(
        "Odalys: my Breeze 2 fan shows E14 since firmware 3.1.4",
        "Agent: Sorry to hear that. What is your surname and order number?",
        "Odalys: pemberton",
        "Odalys: 7720-55813, and you can reach me at o.pem@mailbox.example",
        "Agent: Thanks Odalys. A new motor is $24. Our helpline is 0800 555 0199.",
    )
    [private] = masker.find([session])
    assert [(turn.speaker, turn.text) for turn in private.masked(session).turns] == [
        ("[name]", session.turns[0].text),
        ("Agent", session.turns[1].text),
        ("[name]", "[name]"),
        ("[name]", "[id], and you can reach me at [contact]"),
        ("Agent", "Thanks [name]. A new motor is $24. Our helpline is 0800 555 0199."),
    ]


def test_the_shipped_tagger_reads_long_and_empty_sessions(masker):
    long = chat("Customer: " + "The parcel is late again. " * 150 + "My name is Tobias Renner.")
    sessions = [Session("none", ()), long, Session("blank", (Turn("", "", "seeker"),))]
    empty, private, blank = masker.find(sessions)
    assert (empty.spans, blank.spans, masker.find([])) == ((), ((),), [])
    assert private.mask("The parcel is for Tobias Renner") == "The parcel is for [name]"
