"""fairseq's own flags, Transformers' search on an export, and showing a stored topic model."""

import re
import shutil

import pytest
import torch
import transformers

from dialkpg.readers import parse_sessions, read_rows
from dialkpg.search import POINTS_SEARCH, SUMMARY_SEARCH
from dialkpg.search.beam import beam_search
from dialkpg.serialization.exports import load_model
from dialkpg.tokenization.sequences import dialogue_source, target
from dialkpg.tokenization.vocabulary import BOS, EOS
from tests.commands import fairseq, generate, lines, refusal, run, train
from tests.synthetic import EXAMPLES, padded


@pytest.fixture(scope="module")
def msam(points_data, tmp_path_factory):
    return train(points_data, tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def tidsum(summary_data, tmp_path_factory):
    return train(summary_data, tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("flag", ["--fp16", "--memory-efficient-fp16"])
def test_training_in_fp16_names_precision(points_data, summary_data, tmp_path, flag):
    for data, flags in ((points_data, []), (summary_data, ["--single-stage-topics", 3])):
        line = refusal(train, data, tmp_path, flag, "--precision", "auto", *flags)
        assert "use --precision bf16" in line


def test_fp16_changes_nothing_outside_training(points_data, msam, summary_data, tidsum):
    for data, model in ((points_data, msam), (summary_data, tidsum)):
        plain, log = (generate(data, model, "--max-len-b", 3, *f) for f in ([], ["--fp16"]))
        assert lines(log, "D") == lines(plain, "D") != []
        assert "--fp16 is ignored: --precision" in log
    flags = ["--path", msam, "--max-tokens", 1000, "--fp16"]
    assert "--fp16 is ignored" in fairseq("validate", points_data, *flags)


@pytest.mark.parametrize("kind", ["ordered", "unordered"])
def test_constraints_in_generate_point_to_interactive(points_data, msam, kind):
    assert "fairseq-interactive" in refusal(generate, points_data, msam, "--constraints", kind)


def test_a_binarized_folders_damaged_tokenizer_is_named(points_data, msam, tmp_path):
    (shutil.copytree(points_data, tmp_path / "data") / "tokenizer.json").write_text("{")
    assert "tokenizer.json: damaged" in refusal(generate, tmp_path / "data", msam)


def exported(checkpoint, folder):
    run("dialkpg", "export", checkpoint, folder, "--format", "transformers")
    kinds = (transformers.AutoTokenizer, transformers.AutoModelForSeq2SeqLM)
    return [kind.from_pretrained(folder) for kind in kinds]


def test_transformers_keeps_the_marker_between_points(msam, tmp_path):
    tokenizer, model = exported(msam, tmp_path)
    ids = target(["Cats purr .", "Dogs bark."], load_model(msam)[0].tokenizer)
    text = tokenizer.decode([EOS, BOS, *ids], skip_special_tokens=True)
    assert [point.strip() for point in text.split("<point>")] == ["Cats purr .", "Dogs bark."]
    assert len(tokenizer.encode("cats " * 2000, truncation=True)) == 1024
    assert model.generation_config.length_penalty == POINTS_SEARCH.lenpen


def test_transformers_gives_a_plain_barts_summaries_with_the_stored_settings(
    summary_data, tmp_path
):
    plain = ["--no-topic-prompt", "--no-topic-extractor"]
    checkpoint = train(summary_data, tmp_path / "run", *plain, updates=40)
    (metadata, ours), (_, theirs) = load_model(checkpoint), exported(checkpoint, tmp_path / "bart")
    for session in parse_sessions(read_rows(EXAMPLES / "summaries" / "train.jsonl"))[:6]:
        source = padded(dialogue_source(session, metadata.tokenizer))
        memory, lengths = ours.eval().encode(source), torch.tensor([source.size(1)])
        [[best, *_]] = beam_search(ours, memory, lengths, SUMMARY_SEARCH)
        found = theirs.generate(source, decoder_input_ids=padded([EOS, BOS]))
        assert found[0, 2:].tolist() == best.tokens.tolist()


def test_a_checkpoint_and_an_export_show_their_folders_topic_words(summary_data, tidsum, tmp_path):
    run("dialkpg", "export", tidsum, tmp_path)
    topics = re.findall(r"(?m)^(Topic \d) \S+(: .*\n)", run("dialkpg", "topic-model", summary_data))
    assert len(topics) == 3
    for model in (tidsum, tmp_path):
        assert run("dialkpg", "topic-model", model) == "".join(map("".join, topics))


def test_the_shipped_topic_model_is_shown_and_a_model_without_one_says_so(msam, tmp_path):
    assert run("dialkpg", "topic-model", "summary").startswith("Topic 1: ")
    for source in ("points", msam, tmp_path, tmp_path / "missing"):
        assert "no topic model" in refusal(run, "dialkpg", "topic-model", source)
