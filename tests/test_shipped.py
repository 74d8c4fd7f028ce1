"""The two models that come with the package, and the recipes around them."""

import json
import random

import pytest

import dialkpg
from dialkpg.files.shipped import model_path
from dialkpg.readers import Row, parse_sessions
from dialkpg.serialization.checkpoints import read_checkpoint
from dialkpg.serialization.exports import read_metadata
from preprocess.service.labels import Labelled, Point, Span
from preprocess.shipped.points import excerpts, record
from preprocess.shipped.summary import renamed
from tests.commands import preprocess, run, train
from tests.synthetic import EXAMPLES, topic

CHAT = (
    "{0}: Hello, I would like to book a table for Friday.\n{1}: Certainly. For how many people?\n"
    "{0}: Six, at seven o'clock.\n{1}: I have booked it. We hold tables for 15 minutes."
)


@pytest.fixture(scope="module")
def model():
    return dialkpg.load()


def test_a_short_answer_becomes_a_statement_and_small_talk_nothing(model):
    chats = [
        {"topic": "a", "dialogue": "Customer: How long is the warranty?\nAgent: Two years."},
        {"topic": "b", "dialogue": "Ann: Hi! Nice weekend?\nBob: Lovely, thanks. And yours?"},
    ]
    warranty, small_talk = model.points(chats)
    [point] = warranty.points
    assert (point.startswith("The warranty "), point.endswith(" two years.")) == (True, True)
    assert small_talk.points == ()


@pytest.mark.parametrize("names", [("Ingrid", "Tariq"), ("#Person1#", "#Person2#")])
def test_a_summary_uses_the_speakers_own_names(model, names):
    [found] = model.summarize(CHAT.format(*names))
    assert (names[0] in found.summary, "#" in found.summary) == (True, "#" in names[0])


def test_points_on_other_subjects_keep_their_quality(tmp_path):
    chats, points = EXAMPLES / "out_of_domain" / "valid.jsonl", tmp_path / "points.jsonl"
    run("dialkpg", "points", chats, "--format", "jsonl", "--output", points)
    printed = run("dialkpg", "score", "--ref", chats, "--hyp", points, "--point-metrics", "--json")
    assert min(json.loads(printed)[f"point_{name}"] for name in ("precision", "recall")) > 60


@pytest.mark.parametrize(
    ("name", "task", "examples"),
    [("points", "dialkpg", "points"), ("summary", "tidsum", "summaries")],
)
def test_training_goes_on_from_a_shipped_model_with_one_flag(tmp_path, name, task, examples):
    flags = ["--topic-encoder", "none"] * (task == "tidsum")
    data = preprocess(task, EXAMPLES / examples, tmp_path / "bin", *flags, tokenizer=())
    arch = "msam_base" if task == "dialkpg" else "tidsum_base"
    small = ["--lora-rank", 2, "--batch-size", 1, "--disable-validation", "--lr", 1e-5]
    file = train(data, tmp_path, "--arch", arch, "--pretrained", name, *small, updates=1)
    run("dialkpg", "export", file, tmp_path / "mine", "--adapter")
    assert read_metadata(tmp_path / "mine").pretrained == name
    assert (
        read_checkpoint(file)[0].topic_model_fingerprint
        == read_metadata(model_path(name)).topic_model_fingerprint
    )
    file.unlink()


def test_a_training_record_has_short_links_and_an_excerpt_keeps_its_evidence():
    said = "A: Hi\nB: Hello\nA: Where is the manual?\nB: Sure. It is at https://a.example/manual"
    point = Point(
        "The manual is at https://a.example/manual", "Where is the manual?", (Span(3, 6, 39),)
    )
    item = Labelled(topic(said).sessions[0], "train", (point,))
    [short] = excerpts(item)
    for found in (record(item), record(short)):
        assert found.points == ("The manual is at http://a Q: Where is the manual?",)
        assert found.turns[-1].knowledge == ("It is at http://a",)
    assert len(short.session.turns) == 2


@pytest.mark.parametrize(
    ("summary", "changes"), [("#Person2# helps #Person1#.", True), ("Tom helps #Person1#.", False)]
)
def test_speakers_are_renamed_in_the_summary_too_or_not_at_all(summary, changes):
    fields = {"dialogue": CHAT.format("#Person1#", "#Person2#"), "summary": summary}
    [given] = parse_sessions([Row(fields, "test")])
    found = renamed(given, ["Ida", "Mei"], random.Random(1))
    first, second = (turn.speaker for turn in found.turns[:2])
    assert found.summaries == (f"{second} helps {first}." if changes else summary,)
    assert ("#" not in first) == changes
