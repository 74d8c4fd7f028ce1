import csv
import json

import pytest

from dialkpg.corpus.splits import SPLITS, split_of
from dialkpg.readers import parse_topics, read_rows
from tests.commands import refusal, run


def chat(text, sender="assistant"):
    return {"type": "chat", "sender": sender, "message": text}


def path(rendering, *triples):
    metadata = {"path": [1.0, list(triples), rendering]}
    return {"type": "action", "action_id": "kgwalk/choose_path", "metadata": metadata}


def build(tmp_path, sessions):
    with (tmp_path / "kg.csv").open("w", newline="", encoding="utf-8") as file:
        header = ["Messages", "User Rating", "Assistant Rating"]
        csv.writer(file).writerows([header, *([json.dumps(s), "{}", "{}"] for s in sessions)])
    run("dialkpg", "build", tmp_path / "kg.csv", "--out", tmp_path / "out")
    files = {split: tmp_path / "out" / f"{split}.jsonl" for split in SPLITS}
    return {s: parse_topics(read_rows(f)) if f.stat().st_size else [] for s, f in files.items()}


def only_topic(tmp_path, sessions):
    [topic] = (topic for topics in build(tmp_path, sessions).values() for topic in topics)
    return topic


WRITTEN = path("Fog is written by A. Moss", ["Fog", "written_by", "A. Moss"])


def test_hops_become_points_once_each(tmp_path):
    two_hops = path(
        "Fog is written by A. Moss. A. Moss wrote Rain (Book) #2",
        ["Fog", "written_by", "A. Moss"],
        ["A. Moss", "~written_by", "Rain (Book) #2"],
    )
    reverse = path("A. Moss wrote Fog", ["A. Moss", "~written_by", "Fog"])
    chatter = {"type": "action", "action_id": "meta_thread/send_meta_message", "metadata": {}}
    first = [chatter, two_hops | {"sender": "user"}, chat("Moss wrote Fog and Rain", "user")]
    topic = only_topic(tmp_path, [[*first, reverse, chat("Yes")], [chat("No path here")]])
    assert (topic.topic, topic.points) == (
        "Fog",
        ("Fog is written by A. Moss", "A. Moss wrote Rain"),
    )
    assert [turn.role for turn in topic.turns] == ["seeker", "responder"]


@pytest.mark.parametrize(
    ("triple", "point"),
    [
        (["Owls", "~Team coached", "Zoë Lin"], "Zoë Lin coached Owls"),
        (["Zoë Lin", "Team coached", "Owls"], "Zoë Lin coached Owls"),
        (["Zoë Lin", "~Head Mascot", "Owls"], "Owls has head mascot Zoë Lin"),
    ],
)
def test_raw_templates_become_statements_in_the_right_direction(tmp_path, triple, point):
    raw = path("{} : `{}`: {}".format(*triple), triple)
    assert only_topic(tmp_path, [[raw, chat("zoe and the owls")]]).points == (point,)


def test_unsaid_and_empty_points_are_dropped(tmp_path):
    unsaid = [
        path("Fog is starring Ida Quill", ["Fog", "starred_actors", "Ida Quill"]),
        path("Fog has sequel Fog 2", ["Fog", "sequel", "Fog 2"]),
        path("A. Moss wrote ", ["A. Moss", "~written_by", ""]),
        path("Fog is adapted from Fog (Book)", ["Fog", "Adapted From", "Fog (Book)"]),
    ]
    topic = only_topic(tmp_path, [[WRITTEN, *unsaid, chat("Moss wrote Fog")]])
    assert topic.points == ("Fog is written by A. Moss",)


def test_a_symmetric_fact_stands_once(tmp_path):
    hops = [
        path(f"{a} : `Sibling`: {b}", [a, "Sibling", b]) for a, b in (("Al", "Bo"), ("Bo", "Al"))
    ]
    assert only_topic(tmp_path, [[*hops, chat("Al and Bo")]]).points == ("Al is a sibling of Bo",)


def test_a_topic_keeps_the_same_ten_distinct_sessions_in_any_order(tmp_path):
    sessions = [[WRITTEN, chat(f"Moss wrote Fog, take {n // 2}")] for n in range(30)]
    topic = only_topic(tmp_path, sessions)
    assert len({session.turns for session in topic.sessions}) == len(topic.sessions) == 10
    assert only_topic(tmp_path, sessions[::-1]) == topic


def test_splits_follow_the_topics_name(tmp_path):
    sessions = [
        [path(f"T{n} has genre Noir", [f"T{n}", "has_genre", "Noir"]), chat(f"T{n} is noir")]
        for n in range(60)
    ]
    splits = build(tmp_path, sessions)
    assert all(splits.values())
    assert sum(map(len, splits.values())) == 60
    assert all(split_of(t.topic) == split for split, topics in splits.items() for t in topics)


def test_a_malformed_path_is_named_and_nothing_is_written(tmp_path):
    message = refusal(build, tmp_path, [[WRITTEN, chat("x")], [chat("y"), path("x", ["a", "b"])]])
    assert "kg.csv, line 3, Messages, record 2: 'metadata.path' must be" in message
    assert [entry.name for entry in tmp_path.iterdir()] == ["kg.csv"]
