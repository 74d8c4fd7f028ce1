import json

import pytest

from dialkpg.corpus.groundings import statements
from dialkpg.corpus.sources import read_grounded
from dialkpg.corpus.splits import SPLITS, split_of
from dialkpg.readers import parse_topics, read_rows
from preprocess.service.selection import FROZEN
from tests.commands import ROOT, process, refusal, run
from tests.synthetic import write_records

SPANS = {"1": "If you lose your parking permit , ", "2": "you ll pay a 5 - dollar fee [3 ]. "}
POINT = "If you lose your parking permit, you'll pay a 5-dollar fee."
SAID = [("user", "I lost my parking permit"), ("agent", "Then you pay a 5 dollar fee")]


@pytest.mark.parametrize(
    ("grounding", "expected"),
    [
        (" ".join(SPANS.values()), [POINT]),
        ("and your permit is valid for two years , or", ["Your permit is valid for two years."]),
        ("Permit feesYou must renew a permit each year.", ["You must renew a permit each year."]),
        ("Note : Visitors can park for one hour.", ["Visitors can park for one hour."]),
        ("Bring a photo card to the permit office.", ["Bring a photo card to the permit office."]),
        ("If you have lost your parking permit card ,", []),
        ("Apply For A Resident Parking Permit Online", []),
        ("Can I renew my parking permit online?", []),
        ("have a valid permit for the parking zone ;", []),
        ("You may park in any of the zones listed below.", []),
        ("To renew a parking permit you will need :", []),
        ("", []),
    ],
)
def test_a_grounding_gives_only_whole_statements(grounding, expected):
    assert statements(grounding) == expected


def official(folder, document="Permits#1_0", span_ids=SPANS):
    references = [{"sp_id": key, "label": "solution"} for key in span_ids]
    turns = [{"role": role, "utterance": text, "references": references} for role, text in SAID]
    dialogues = {"town": {document: [{"dial_id": "a", "doc_id": document, "turns": turns}]}}
    spans = {key: {"id_sp": key, "text_sp": text} for key, text in SPANS.items()}
    return [
        write_records(folder / "dial.json", [{"dial_data": dialogues}]),
        write_records(folder / "doc.json", [{"doc_data": {"town": {document: {"spans": spans}}}}]),
    ]


def derived(document, name="a", text=SAID[1][1], grounding=None):
    turns = [{"role": role, "utterance": said} for role, said in (SAID[0], ("agent", text))]
    turns[1]["grounding"] = grounding or " ".join(SPANS.values())
    return {"dial_id": name, "doc_id": document, "turns": turns}


def built(folder):
    files = {split: folder / f"{split}.jsonl" for split in SPLITS}
    return {s: parse_topics(read_rows(f)) if f.stat().st_size else [] for s, f in files.items()}


def test_both_formats_give_the_same_session(tmp_path):
    [item] = read_grounded(official(tmp_path))
    assert [item] == read_grounded([write_records(tmp_path / "s", [derived("Permits#1_0")])])
    turns = [(turn.role, turn.knowledge) for turn in item.session.turns]
    assert turns == [("seeker", ()), ("responder", (POINT,))]


def test_a_missing_document_or_span_is_named(tmp_path):
    def build(*files):
        return refusal(run, "dialkpg", "build", *files, "--out", tmp_path / "out")

    assert "give doc2dial_doc.json too" in build(official(tmp_path)[0])
    assert "turn 2: its document has no span 9" in build(*official(tmp_path, span_ids=["9"]))
    assert "for each domain" in build(write_records(tmp_path / "bad", [{"dial_data": [1]}]))


def test_the_split_is_the_titles_although_documents_share_a_point(tmp_path):
    names = [f"Page {n}#{version}_0" for n in range(20) for version in (1, 2)]
    records = [derived(name, text=f"{SAID[1][1]}, says {name}") for name in names]
    run("dialkpg", "build", write_records(tmp_path / "s", records), "--out", tmp_path / "out")
    found = {t.topic: split for split, topics in built(tmp_path / "out").items() for t in topics}
    assert found == {name: split_of(name.partition("#")[0]) for name in names}
    assert set(found.values()) == set(SPLITS)


def test_a_topic_keeps_only_the_sessions_whose_points_bart_can_write(tmp_path):
    texts = [
        f"Zone {n} has " + "many resident parking places and " * 20 + "gates." for n in range(8)
    ]
    records = [derived("Zones#1_0", text=text, grounding=text) for text in texts]
    run("dialkpg", "build", write_records(tmp_path / "s", records), "--out", tmp_path / "out")
    [topic] = built(tmp_path / "out")[split_of("Zones")]
    assert len(topic.sessions) == len(topic.points) == 5


def test_the_recipe_gives_the_frozen_references(corpora, tmp_path):
    source, out = corpora / "service" / "doc2dial", tmp_path / "out"
    process(ROOT / "preprocess" / "doc2dial.sh", source, out, check=True)
    service = dict(line.split("\t")[:2] for line in FROZEN.read_text().splitlines())
    for split, topics in built(out).items():
        names = (f"doc2dial:{session.id}" for topic in topics for session in topic.sessions)
        assert {service[name] for name in names if name in service} == {split}
        assert max(len(topic.sessions) for topic in topics) <= 10
    table = json.loads((out / "statistics.json").read_text())
    assert table["test"]["references"] == "7f17b6382db5"
