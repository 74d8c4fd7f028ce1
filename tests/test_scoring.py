import json

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from dialkpg.baselines.extractive import BASELINES
from dialkpg.metrics.variants import VARIANTS
from dialkpg.text.rouge import ROUGE_NAMES
from tests.commands import refusal, run
from tests.synthetic import EXAMPLES, topic, write_records

REFERENCE_SCORER = RougeScorer(ROUGE_NAMES, use_stemmer=True)
words = st.sampled_from(["a", "b", "c", "Running", "runs", "café", "it's", "3.5", "_", "!", "😀"])
texts = st.lists(st.lists(words, max_size=12).map(" ".join), max_size=4)


@given(texts, texts)
def test_rouge_equals_the_rouge_score_package(reference, hypothesis):
    theirs = REFERENCE_SCORER.score("\n".join(reference), "\n".join(hypothesis))
    ours = VARIANTS["rouge-score"](reference, hypothesis, points=True)
    assert ours == pytest.approx({k: v.fmeasure for k, v in theirs.items()})


def score(tmp_path, reference, hypothesis):
    files = []
    for name, content in (("ref", reference), ("hyp", hypothesis)):
        files += [f"--{name}", tmp_path / name]
        if isinstance(content, str):
            files[-1].write_text(content, encoding="utf-8")
        else:
            write_records(files[-1], content)
    return json.loads(run("dialkpg", "score", *files, "--json"))


def test_an_empty_hypothesis_scores_zero_and_stays_in_the_mean(tmp_path):
    result = score(tmp_path, "one two three four\nfive six\n", "one two three four\n\n")
    assert (result["rouge1"], result["examples"]) == (50, 2)
    expected = sacrebleu.corpus_bleu(
        ["one two three four", ""], [["one two three four", "five six"]]
    )
    assert result["bleu"] == pytest.approx(expected.score)
    assert "rouge-score" in result["signature"]


@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    [("猫喜欢吃鱼和肉", "猫喜欢吃鱼"), ("Кошки очень любят есть рыбу", "кошки очень любят есть")],
)
def test_other_scripts_do_not_score_zero(tmp_path, reference, hypothesis):
    result = score(tmp_path, reference, hypothesis)
    assert 80 < result["rouge1"] < 100
    assert result["bleu"] > 0


def test_the_order_of_points_does_not_move_rouge_lsum(tmp_path):
    result = score(tmp_path, [{"points": ["a b c", "d e f"]}], "d e f <point> a b c\n")
    assert (result["rougeLsum"], result["rougeL"]) == (100, 50)


def test_several_references_give_their_mean(tmp_path):
    reference = [{"dialogue": "A: x", "summary1": "a b", "summary2": "c d", "summary3": "a c"}]
    assert score(tmp_path, reference, "a b\n")["rouge1"] == pytest.approx(50)


def test_a_fairseq_log_is_read_by_id_and_its_best_hypothesis_counts(tmp_path):
    log = "S-1\tx\nT-1\tb\nD-1\t-0.1\tb\nD-1\t-0.2\tz\nS-0\tx\nT-0\ta\nD-0\t-0.3\t\n"
    assert score(tmp_path, "a\nb\n", log)["rouge1"] == score(tmp_path, log, log)["rouge1"] == 50


def test_the_outputs_kind_picks_the_reference_field(tmp_path):
    reference = [{"turns": [{"text": "x", "knowledge": ["cats purr"]}], "summary": "a chat"}]
    assert score(tmp_path, reference, [{"points": ["cats purr"]}])["rouge1"] == 100
    assert score(tmp_path, reference, "S-0\t<session> x\nD-0\t0\tcats purr\n")["rouge1"] == 100
    assert score(tmp_path, reference, [{"summary": "a chat"}])["rouge1"] == 100
    assert score(tmp_path, reference, [{"summary": ""}])["rouge1"] == 0


def test_records_are_matched_by_id(tmp_path):
    records = [{"id": "a", "summary": "one"}, {"id": "b", "summary": "two"}]
    assert score(tmp_path, records, records[::-1])["rouge1"] == 100


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        ("a\nb\n", "a\n", "has 1 outputs, but"),
        ("a\nb\n", "D-0\t0\ta\nD-2\t0\tb\n", "no hypothesis for example 1"),
        (
            [{"id": "a", "points": ["x"]}],
            [{"id": "b", "points": ["x"]}],
            "no output has the id 'a'",
        ),
        ([{"dialogue": "A: x"}], "a\n", "line 1: no 'points' to score"),
        ([{"summary": "x"}], [{"points": ["x"]}], "line 1: no 'points' to score"),
        ([{"summary": "x", "points": ["y"]}], "a\n", "has both 'points' and 'summary'"),
    ],
)
def test_files_that_do_not_match_are_refused(tmp_path, reference, hypothesis, message):
    assert message in refusal(score, tmp_path, reference, hypothesis)


def test_baselines():
    record = topic(
        "A: tell me about cats\nB: cats purr\nA: nice\nB: cats purr\nB: they eat fish",
        points=["They eat fish.", "Cats purr."],
    )
    assert len(BASELINES["origin-all"](record)) == 5
    assert BASELINES["origin-reply"](record) == ["cats purr", "cats purr", "they eat fish"]
    assert BASELINES["oracle"](record) == ["cats purr", "they eat fish"]


def test_baseline_output_goes_into_score(tmp_path):
    file = EXAMPLES / "points" / "train.jsonl"
    found = [
        score(tmp_path, file.read_text(), run("dialkpg", "baseline", name, file))["rougeLsum"]
        for name in ("origin-all", "origin-reply", "oracle")
    ]
    assert 0 < found[0] < found[1] < found[2] < 100
