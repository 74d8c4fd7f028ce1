"""On the public corpora, where DIALKPG_DATA names their folder."""

import json

import pytest

from dialkpg.corpus.construction import SPLITS
from dialkpg.readers import parse_sessions, parse_topics, read_rows
from tests.commands import ROOT, generate, lines, process, run


def sessions(file):
    return {session.id: session for session in parse_sessions(read_rows(file))}


def test_opendial_splits_are_disjoint_and_plain(corpora, tmp_path):
    run("dialkpg", "build", corpora / "opendialkg" / "opendialkg.csv", "--out", tmp_path)
    topics = [t for split in SPLITS for t in parse_topics(read_rows(tmp_path / f"{split}.jsonl"))]
    turns = [session.turns for topic in topics for session in topic.sessions]
    assert len({topic.id for topic in topics}) == len(topics) > 1500
    assert len(set(turns)) == len(turns)
    assert max(len(topic.sessions) for topic in topics) == 10
    assert not [p for topic in topics for p in topic.points if "`" in p or " ~" in p]


def test_samsum_quirks(corpora):
    train, test = (sessions(corpora / "samsum" / f"{split}.json") for split in ("train", "test"))
    assert (len(train), len(test)) == (14_732, 819)
    assert train["13828807"].turns == ()
    assert "\n" not in test["13731344"].summaries[0]
    assert all(turn.speaker for turn in (train | test)["13730593"].turns)
    assert not any("\r" in turn.text for session in train.values() for turn in session.turns)
    assert sessions(corpora / "samsum" / "samsum-validation.csv") == sessions(
        corpora / "samsum" / "val.json"
    )


def test_dialogsum_quirks(corpora):
    dev, test = (sessions(corpora / "dialogsum" / f"dialogsum.{s}.jsonl") for s in ("dev", "test"))
    assert (len(dev), len(test)) == (500, 500)
    assert "\n" not in dev["dev_231"].summaries[0]
    assert {turn.speaker for turn in test["test_434"].turns} == {"#Person1#", "#Person2#"}
    assert {len(session.summaries) for session in test.values()} == {3}


@pytest.mark.parametrize(
    ("file", "count"), [("samsum/test.json", 819), ("dialogsum/dialogsum.test.jsonl", 500)]
)
def test_a_test_split_yields_one_output_per_input(
    corpora, summary_data, summary_model, tmp_path, file, count
):
    flags = ["--test", corpora / file, "--reuse", summary_data, "--destdir", tmp_path / "data"]
    run("dialkpg-preprocess", "--task", "tidsum", *flags)
    log = generate(tmp_path / "data", summary_model, "--max-len-b", 2, "--max-tokens", 4000)
    assert len(lines(log, "D")) == len(lines(log, "T")) == count
    (tmp_path / "log").write_text(log, encoding="utf-8")
    scored = run("dialkpg", "score", "--ref", corpora / file, "--hyp", tmp_path / "log", "--json")
    assert json.loads(scored)["examples"] == count


@pytest.mark.parametrize(
    ("corpus", "source", "examples"),
    [
        ("opendial", "opendialkg/opendialkg.csv", 166),
        ("samsum", "samsum", 819),
        ("dialogsum", "dialogsum", 500),
    ],
)
def test_the_recipes(corpora, tmp_path, corpus, source, examples):
    flags = [] if corpus == "opendial" else ["--topic-encoder", "none"]
    done = process(ROOT / "preprocess" / f"{corpus}.sh", corpora / source, tmp_path / "out", *flags)
    assert f"test: {examples} examples" in done.stderr
    assert done.returncode == 0


def test_the_scores_of_published_outputs(corpora):
    hypotheses = corpora / "system_outputs" / "samsum_test.plm_annotator.txt"
    flags = ["--ref", corpora / "samsum" / "test.json", "--hyp", hypotheses, "--json"]
    found = json.loads(run("dialkpg", "score", *flags))
    figures = [found[name] for name in ("rouge1", "rouge2", "rougeL", "bleu")]
    assert figures == pytest.approx([53.55, 28.68, 44.69, 21.52], abs=0.01)
