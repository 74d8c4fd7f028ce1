"""The report in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver

from tests.commands import refusal, run
from tests.synthetic import EXAMPLES, write_records


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1280,720"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def report(browser, tmp_path):
    def opened(*args):
        run("dialkpg", *args, "--report", tmp_path / "report.html")
        browser.get((tmp_path / "report.html").as_uri())
        return lambda selector: browser.find_elements("css selector", selector)

    yield opened
    assert browser.get_log("browser") == []


def test_a_click_shows_a_points_evidence_and_search_finds_topics(report):
    find = report("points", EXAMPLES / "support.csv")
    assert (len(find("#list button")), len(find("section")), find(".evidence")) == (4, 4, [])
    assert "Conflicts with: Refunds take 30 days." in find("main button")[0].text
    find("main button")[0].click()
    assert ["14 days" in turn.text for turn in find(".evidence")] == [True]
    assert find("section h3")[0].text == "T-1001 · 2026-03-02"
    assert "14" in [mark.text for mark in find("mark.s4")]
    find("#search")[0].send_keys("CANADA")
    assert find("#count")[0].text == "1 of 4 topics"
    assert "Canada" in find("main")[0].text


def test_markup_in_a_chat_stays_text(report, browser, tmp_path):
    markup = "</script><script>document.title='x'</script><img src=x> <!-- $data"
    text = f"Refunds take 14 days for orders with the tag {markup}"
    turns = [
        {"speaker": "Customer", "text": "How long do refunds take?", "date": markup},
        {"speaker": markup, "role": "agent", "text": text, "date": markup},
    ]
    find = report(
        "points",
        write_records(tmp_path / "in.jsonl", [{"id": markup, "topic": markup, "turns": turns}]),
        "--model=extractive",
        "--keep-private",
    )
    assert (browser.title, find("img"), len(find("script"))) == ("Knowledge points", [], 2)
    assert all(markup in find(part)[-1].text for part in ("h2", "main button", "h3", ".turn"))


def test_a_thousand_topics_draw_one_topic_and_fifty_sessions_at_a_time(report, tmp_path):
    records = [
        {"topic": f"T{max(n, 0)}", "dialogue": f"A: Hm\nB: Room {n} has a view."}
        for n in range(-79, 1000)
    ]
    find = report("points", write_records(tmp_path / "in.jsonl", records))
    assert (find("#count")[0].text, len(find("section"))) == ("1000 of 1,000 topics", 50)
    find("#sessions > button")[0].click()
    assert len(find("section")) == 80
    find("#search")[0].send_keys("room t987")
    assert find("h2")[0].text == "T987"


def test_trained_models_show_their_salience_and_topic_mix(report, points_model, summary_model):
    find = report("points", EXAMPLES / "points" / "test.jsonl", "--model", points_model)
    assert "the model's salience" in find(".legend")[0].text
    assert find(".turn mark")
    assert find(".turn")[0].text == "Customer: Hi, my laptop broke."
    find = report("summarize", EXAMPLES / "summaries" / "test.jsonl", "--model", summary_model)
    assert sum(float(bar.get_attribute("value")) for bar in find("meter")) == pytest.approx(1)


def test_a_report_cannot_replace_the_input():
    file = EXAMPLES / "support.csv"
    assert "ends in .html" in refusal(run, "dialkpg", "points", file, "--report", file)
