"""On the public corpora, where DIALKPG_DATA names their folder."""

import json

import pytest

from dialkpg.corpus.sources import read_grounded
from dialkpg.corpus.splits import SPLITS
from dialkpg.metrics.bartscore import BartScorer
from dialkpg.readers import parse_sessions, parse_topics, read_rows
from tests.commands import ROOT, generate, lines, process, run
from tests.synthetic import write_records


def sessions(file):
    return {session.id: session for session in parse_sessions(read_rows(file))}


@pytest.mark.parametrize(
    ("source", "flags", "references"),
    [
        ("opendialkg/opendialkg.csv", [], "5eadf9a6e2f9"),
        ("wow/sessions.jsonl", ["--threshold", 0.35], "388dbc342c19"),
    ],
)
def test_a_corpus_builds_twice_alike_into_disjoint_splits(
    corpora, tmp_path, source, flags, references
):
    run("dialkpg", "build", corpora / source, "--out", tmp_path / "a", *flags)
    process("dialkpg", "build", corpora / source, "--out", tmp_path / "b", *flags, check=True)
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
    splits = [parse_topics(read_rows(tmp_path / "a" / f"{split}.jsonl")) for split in SPLITS]
    topics = [topic for split in splits for topic in split]
    turns = [session.turns for topic in topics for session in topic.sessions]
    assert len({topic.id for topic in topics}) == len(topics) > 500
    assert len(set(turns)) == len(turns)
    assert max(len(topic.sessions) for topic in topics) == 10
    assert not [p for topic in topics for p in topic.points if "`" in p or " ~" in p]
    knowledge = [{k for t in split for turn in t.turns for k in turn.knowledge} for split in splits]
    assert sum(map(len, knowledge)) == len(set().union(*knowledge))
    table = json.loads((tmp_path / "a" / "statistics.json").read_text())
    assert table["test"]["references"] == references  # the results in docs/ name it


@pytest.mark.parametrize(
    ("file", "count", "has_topics"),
    [
        ("wow/original_format_sample.json", 5, True),
        ("faithdial/readme_example.json", 1, False),
        ("faithdial/hf_rows_sample.jsonl", 10, False),
    ],
)
def test_the_official_formats(corpora, file, count, has_topics):
    found = read_grounded([corpora / file])
    assert len(found) == count
    assert all(item.facts and bool(item.session.topic) == has_topics for item in found)
    grounded = [turn for item in found for turn in item.session.turns if turn.knowledge]
    assert {turn.role for turn in grounded} == {"responder"}
    assert not any("no_passages" in fact.text for item in found for fact in item.facts)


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


@pytest.mark.parametrize(
    ("corpus", "variant", "published"),
    [
        ("samsum", "rouge-score", [53.55, 28.68, 44.69, 21.52]),
        ("samsum", "files2rouge", [53.50, 28.66, 46.77, 21.52]),
        ("samsum", "py-rouge", [53.70, 28.79, 50.81, 21.52]),
        ("dialogsum", "rouge-score", [45.91, 21.32, 38.71, 20.57]),
        ("dialogsum", "files2rouge", [45.79, 21.20, 38.59, 20.57]),
    ],
)
def test_the_scores_of_published_outputs(corpora, tmp_path, corpus, variant, published):
    [hypotheses] = (corpora / "system_outputs").glob(f"{corpus}_test.*")
    [test] = (corpora / corpus).glob("*test.json*")
    first = [{"summary": session.summaries[0]} for session in sessions(test).values()]
    flags = ["--ref", write_records(tmp_path / "first.jsonl", first), "--hyp", hypotheses]
    found = json.loads(run("dialkpg", "score", *flags, "--rouge", variant, "--json"))
    figures = [found[name] for name in ("rouge1", "rouge2", "rougeL", "bleu")]
    assert figures == pytest.approx(published, abs=0.01)


@pytest.mark.usefixtures("corpora")  # for its size: the model is 1.6 GB
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.001), ("bf16", 0.05)])
def test_the_example_of_bartscores_authors(precision, tolerance):
    [found] = BartScorer(precision)(["This is interesting."], ["This is fun."])
    assert found == pytest.approx(-2.511, abs=tolerance)
