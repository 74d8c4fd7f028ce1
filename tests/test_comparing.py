"""Statistics, point metrics, BARTScore and `dialkpg compare`."""

import json
import random
import re

import pytest
import torch
from transformers import AutoTokenizer, BartForConditionalGeneration

from dialkpg.metrics.bartscore import BartScorer
from dialkpg.metrics.measures import Measure
from dialkpg.metrics.variants import VARIANTS
from tests.commands import refusal, run
from tests.synthetic import EXAMPLES, write_records


def lines(path, *texts):
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    return path


def score(*flags):
    return json.loads(run("dialkpg", "score", *flags, "--json"))


def test_each_variant_has_its_tools_quirks():
    def f1(variant, reference, hypothesis, name="rouge1"):
        return VARIANTS[variant]([reference], [hypothesis], False)[name]

    assert [f1(variant, "children", "child") for variant in VARIANTS] == [0, 1, 0]
    assert [f1(variant, "accidental", "accid") for variant in VARIANTS] == [0, 0, 1]
    assert f1("py-rouge", "a " * 100, "a " * 100 + "b") == 1
    assert f1("py-rouge", "a b", "a c", "rougeL") == pytest.approx(0.5 ** (1 / 1.2))
    assert [f1(v, "a b . c d", "c d . a b", "rougeL") for v in ("rouge-score", "files2rouge")] == [
        0.5,
        1,
    ]
    assert "INFLATED" in VARIANTS["py-rouge"].signature


def test_an_interval_has_the_width_that_theory_gives():
    rng = random.Random(0)
    measure = Measure.mean([rng.gauss(50, 10) for _ in range(400)])
    low, high = measure.interval()
    assert low < measure.value < high
    assert high - low == pytest.approx(2 * 1.96 * 10 / 20, rel=0.15)


def test_the_paired_test_sees_a_small_steady_gain_and_no_gain_in_noise():
    rng = random.Random(0)
    values = [rng.gauss(50, 10) for _ in range(200)]
    base = Measure.mean(values)
    gain = Measure.mean([v + rng.gauss(0.5, 1) for v in values]).against(base)
    assert gain.p < 0.01
    assert 0 < gain.interval[0] < 0.5 < gain.interval[1] < 1
    assert Measure.mean(values[::-1]).against(base).p > 0.9
    assert base.against(base).p == 1


def test_seeds_give_their_mean_and_the_signature_names_the_references(tmp_path):
    ref, half = lines(tmp_path / "ref", "a b", "c d"), lines(tmp_path / "half", "a b", "x")
    found = score("--ref", ref, "--hyp", ref, half, "--against", half, "--intervals")
    assert (found["rouge1"], found["runs"]["rouge1"]) == (75, [100, 50])
    assert found["differences"]["rouge1"]["value"] == 25
    assert found["intervals"]["rouge1"] == [50, 100]
    other = score("--ref", half, "--hyp", ref)["signature"]
    assert len({re.search(r"references:\w+", s)[0] for s in (found["signature"], other)}) == 2
    assert "75.00 ±35.36" in run(
        "dialkpg", "score", "--ref", ref, "--hyp", ref, half, "--intervals"
    )


def test_line_files_hold_nothing_that_the_real_tool_loses_or_refuses(tmp_path):
    ref = write_records(tmp_path / "r.jsonl", [{"summary": ["a <3 b", "c"]}, {"summary": "d"}])
    score("--ref", ref, "--hyp", lines(tmp_path / "h", "a", ""), "--line-files", tmp_path / "out")
    assert (tmp_path / "out" / "references.txt").read_text() == "a  3 b\nc\nd\n"
    assert (tmp_path / "out" / "outputs-1.txt").read_text() == "a\na\n.\n"


def test_point_metrics_by_hand(tmp_path):
    reference = {
        "dialogue": "A: Well?\nB: Refunds take 14 days. Shipping is free. We open at noon.",
        "points": ["Refunds take 14 days.", "Shipping is free."],
    }
    points = ["Refunds take 14 days.", "It takes 14 days to get a refund.", "Refunds take 30 days."]
    ref = write_records(tmp_path / "r.jsonl", [reference])
    hyp = write_records(tmp_path / "h.jsonl", [{"points": [*points, "We open at noon."]}])
    found = score("--ref", ref, "--hyp", hyp, "--point-metrics")
    names = ["point_precision", "point_recall", "point_f1", "duplicates", "supported"]
    assert [found[name] for name in names] == pytest.approx([25, 50, 100 / 3, 25, 75])


def test_bartscore_is_the_mean_log_probability_under_transformers_bart():
    name, given, scored = "facebook/bart-base", ["Cats purr.", "A b c d."], ["They do purr.", ""]
    model, tokenizer = (
        BartForConditionalGeneration.from_pretrained(name),
        AutoTokenizer.from_pretrained(name),
    )
    with torch.no_grad():
        wanted = [
            -model(**tokenizer(a, text_target=b, return_tensors="pt")).loss.item()
            if b
            else -model(
                **tokenizer(a, return_tensors="pt"), labels=torch.tensor([[0, 2]])
            ).loss.item()
            for a, b in zip(given, scored, strict=True)
        ]
    assert BartScorer("fp32", name, "base")(given, scored) == pytest.approx(wanted, abs=1e-3)


def test_compare_splits_by_length_and_sessions_and_plots(tmp_path):
    short, long = {"dialogue": "A: cats purr"}, {"dialogue": "A: " + "word " * 600}
    records = [{"sessions": s, "points": ["cats purr"]} for s in ([short], [short] * 2, [long] * 2)]
    ref = write_records(tmp_path / "r.jsonl", records)
    hyp = write_records(
        tmp_path / "h.jsonl", [{"points": [p]} for p in ("cats purr", "cats purr", "no")]
    )
    flags = ["--by", "length", "--by", "sessions", "--plot", tmp_path / "plot.svg"]
    output = run("dialkpg", "compare", "--ref", ref, f"gold={ref}", f"$x^$={hyp}", *flags)
    found = re.findall(
        r"^([a-z ]+): (\d) examples\n\n(?:.*\n){3}\| \$x\^\$ +\| ([\d.]+)", output, re.M
    )
    assert found == [
        ("all", "3", "66.67"),
        ("short", "2", "100.00"),
        ("long", "1", "0.00"),
        ("one session", "1", "100.00"),
        ("several sessions", "2", "50.00"),
    ]
    assert "several sessions" in (tmp_path / "plot.svg").read_text()
    assert "has no conversations" in refusal(run, "dialkpg", "compare", "--ref", hyp, hyp, *flags)


def test_compare_splits_by_the_entropy_of_topics(summary_data, monkeypatch):
    from dialkpg.evaluation import subsets

    def label_all(*args):
        labels = real(*args)
        labels.distribution[:2] = torch.tensor([[0.9, 0.05, 0.05], [0.8, 0.1, 0.1]])  # 0.39, 0.64
        return labels

    real, test = subsets.label_all, EXAMPLES / "summaries" / "test.jsonl"
    monkeypatch.setattr(subsets, "label_all", label_all)
    output = run(
        "dialkpg", "compare", "--ref", test, test, "--by", "topics", "--topic-model", summary_data
    )
    assert "single-topic: 1 examples" in output
    assert "multi-topic: 1 examples" in output
