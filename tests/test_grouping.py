import json

import torch
import torch.nn.functional as F

from dialkpg.grouping import clustering
from dialkpg.readers import parse_topics, read_rows
from tests.commands import run
from tests.synthetic import write_records

GREETING = "Agent: Hi Sam, thanks for contacting Acme Travel! How can I help you today?"
QUESTIONS = {
    "refund": ["How long does a refund take?", "I am still waiting for my refund."],
    "ferry": [
        "When is the last ferry?",
        "What time does the ferry leave?",
        "Is the ferry on time?",
    ],
    "password": ["I forgot my password."],
}


def group(tmp_path, records, *flags):
    output = run("dialkpg", "group", write_records(tmp_path / "in.jsonl", records), *flags)
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def test_sessions_get_readable_topics_whatever_greeting_they_share(tmp_path):
    asked = [(subject, text) for subject, texts in QUESTIONS.items() for text in texts]
    records = [{"dialogue": f"{GREETING}\nCustomer: {text}", "ticket": 7} for _, text in asked]
    found = group(tmp_path, records)
    assert len({record["topic"] for record in found}) == 3
    for (subject, _), record, given in zip(asked, found, records, strict=True):
        assert subject in record["topic"].lower()
        assert record.items() >= given.items()


def test_stated_topics_stay_and_draw_in_sessions_like_them(tmp_path):
    records = [{"dialogue": f"A: {text}"} for text in [*QUESTIONS["refund"], *QUESTIONS["ferry"]]]
    records[0]["topic"] = "Ferry"
    topics = [record["topic"] for record in group(tmp_path, records)]
    assert topics == ["Ferry"] * 2 + ["Ferry (2)"] * 3


def test_sessions_that_say_nothing_or_fit_nowhere_stay_alone(tmp_path):
    records = [{"dialogue": text} for text in ("", "A: Кошки мурлычут.", "A: Is the pool heated?")]
    found = write_records(tmp_path / "out.jsonl", group(tmp_path, records))
    assert [len(topic.sessions) for topic in parse_topics(read_rows(found))] == [1, 1, 1]


def test_planted_clusters_are_found_across_cells_of_bounded_size(monkeypatch):
    monkeypatch.setattr(clustering, "CELL", 200)
    torch.manual_seed(0)
    planted = torch.cat([torch.randint(40, (1500,)), torch.arange(40, 90)])  # 50 fit nowhere
    vectors = F.normalize(torch.randn(90, 256)[planted] + 0.7 * torch.randn(1550, 256), dim=1)
    sizes, cells = [], clustering._cells

    def watched(*args):
        for cell in cells(*args):
            sizes.append(len(cell))
            yield cell

    monkeypatch.setattr(clustering, "_cells", watched)
    labels = clustering.cluster(vectors, 0.45)
    assert len(set(zip(labels, planted.tolist(), strict=True))) == len(set(labels)) == 90
    assert max(sizes) <= 200
