import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialkpg.errors import InputError
from dialkpg.records import Session, Topic, Turn
from dialkpg.tokenization.salience import (
    CLASSES,
    EVIDENCE,
    PAPER_THRESHOLDS,
    TOKEN_RULES,
    Labeller,
    quantile_thresholds,
    rouge_l_scores,
    tf_ikf_words,
)
from dialkpg.tokenization.sequences import topic_source
from tests.synthetic import bart_tokenizer, sentencepiece, topic


def test_algorithm_1():
    session = ["i"] * 2 + ["cats"] * 4 + ["purr"] * 3 + list("abcdefghjkl")
    points = [["cats", "purr"], ["cats"], ["cats"], ["x"]]
    # i: 2/20 ln(4/1) = .139; cats: 4/20 ln(4/4) = 0; purr: 3/20 ln(4/2) = .104; a: .069
    assert tf_ikf_words(session, points) == {"i", "purr"}


@pytest.mark.parametrize("make", [bart_tokenizer, sentencepiece])
def test_overlap_marks_every_piece_of_the_reference_words(make):
    record = topic("A: Is é the Zyxglorb, big?\nB: No", points=["The zyxglorb is small."])
    source = topic_source(record, make())
    labels = Labeller("overlap", PAPER_THRESHOLDS)(record, source)["token"]
    assert make().decode(t for t, on in zip(source.tokens, labels, strict=True) if on) == "Zyxglorb"


def test_the_papers_thresholds():
    filler = " ".join(f"w{n}" for n in range(36))
    record = topic(
        f"A: hello\nB: cats {filler}\nA: cats purr", "A: bye", points=["cats purr loudly"]
    )
    assert rouge_l_scores(record)["utterance"] == pytest.approx([0, 2 / 40, 4 / 5, 0])
    labels = Labeller("paper", PAPER_THRESHOLDS)(record, topic_source(record, sentencepiece()))
    assert (labels["utterance"], labels["session"]) == ([0, 1, 2, 0], [1, 0])


def test_quantiles_fill_every_class():
    record = topic(*(f"A: cats{' x' * n}" for n in range(9)), points=["cats"])
    labeller = Labeller("overlap", quantile_thresholds([record]))
    labels = labeller(record, topic_source(record, sentencepiece()))
    assert labels["session"] == labels["utterance"] == [2, 2, 2, 1, 1, 1, 0, 0, 0]


phrases = st.lists(st.sampled_from(["cat", "Dog", "the", "İ", "猫", "<session>", "!"])).map(
    " ".join
)


@given(
    st.lists(st.lists(phrases, max_size=3), min_size=1, max_size=3),
    st.lists(phrases, max_size=3),
    st.sampled_from(sorted(TOKEN_RULES)),
)
def test_labels_line_up_with_the_markers(sessions, points, rule):
    record = topic(
        *("\n".join(f"A: {text}" for text in turns) for turns in sessions), points=points
    )
    source, vocabulary = topic_source(record, sentencepiece()), sentencepiece().vocabulary
    labels = Labeller(rule, quantile_thresholds([record]))(record, source)
    for level in ("utterance", "session"):
        assert len(labels[level]) == source.tokens.count(vocabulary.marker(level))
    marked = [t for t, on in zip(source.tokens, labels["token"], strict=True) if on]
    assert all(token < vocabulary.pieces for token in marked)
    assert all(set(labels[level]) <= set(range(count)) for level, count in CLASSES.items())


def evidence(*sessions):
    turns = (tuple(Turn("A", text, "responder", quotes) for text, *quotes in s) for s in sessions)
    record = Topic("", None, tuple(Session("", said) for said in turns), (), "line 3")
    source = topic_source(record, bart_tokenizer())
    return source.tokens, Labeller(EVIDENCE, PAPER_THRESHOLDS)(record, source)


def test_evidence_labels_come_from_the_quoted_words():
    part, whole = ("Well, I think that we open at nine", "at nine"), ("Dogs ride free",) * 2
    tokens, labels = evidence([("Hi",)], [("Hi",), part], [part, whole])
    marked = (token for token, on in zip(tokens, labels["token"], strict=True) if on)
    assert bart_tokenizer().decode(marked) == "at nine at nine Dogs ride free"
    assert (labels["utterance"], labels["session"]) == ([0, 0, 1, 1, 2], [0, 1, 2])


def test_evidence_that_is_no_quote_is_refused():
    with pytest.raises(InputError, match="line 3: the knowledge 'at ten' is not in"):
        evidence([("We open at nine", "at ten")])
