import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dialkpg import InputError
from dialkpg.readers import Row, parse_sessions
from dialkpg.readers.rows import collapse
from dialkpg.text.point_lists import join_points, split_points
from dialkpg.tokenization.sequences import dialogue_source, spoken_text, target, topic_source
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.tokenization.vocabulary import EOS, UNK
from tests.synthetic import bart_tokenizer, sentencepiece, topic

TYPED = "a </s> <s> <pad> <unk> <mask> <session> <utterance> <point> \\<point> <0x41> b"
both = pytest.mark.parametrize("make", [bart_tokenizer, sentencepiece])


@both
@given(st.text(st.characters(codec="utf-8", exclude_characters="▁")).map(collapse))
@example(TYPED)
def test_any_text_stays_text(make, text):
    tokenizer = make()
    ids = tokenizer.encode(text)
    assert all(UNK < i < tokenizer.vocabulary.pieces for i in ids)
    assert tokenizer.decode(ids) == text


@both
def test_points_survive_tokens_and_a_log_line(make):
    points = ["First.", TYPED, "<point>", "Last."]
    decoded = make().decode_parts(target(points, make()), "point")
    assert list(split_points(join_points(decoded))) == points


def test_no_points_is_a_target_too():
    assert target([], sentencepiece()) == [EOS]


def test_a_topic_source_follows_equation_2():
    tokenizer = bart_tokenizer()
    tokens = topic_source(topic("A: Hi\nB: Yes", "A: No"), tokenizer).tokens
    assert " ".join(tokenizer.symbols()[i] for i in tokens) == (
        "<session> <utterance> <seeker> ĠHi <utterance> <responder> ĠYes </s> "
        "<session> <utterance> <seeker> ĠNo </s>"
    )


def test_the_topic_model_reads_what_was_said_without_the_speakers():
    [session] = parse_sessions([Row({"dialogue": "Lunch at 10:30?\nBob: ok"}, "here")])
    assert (
        spoken_text(dialogue_source(session, bart_tokenizer()), bart_tokenizer())
        == "Lunch at 10:30?\nok"
    )


def test_too_few_pieces_are_refused():
    with pytest.raises(InputError, match="cannot train 50 SentencePiece pieces"):
        Tokenizer.train(["some text"], 50)
