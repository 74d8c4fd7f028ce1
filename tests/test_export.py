import json
import shutil

import pytest
import torch
import transformers
from torch.testing import assert_close

from dialkpg.networks.building import network_from_weights
from dialkpg.pipeline.inference import Generator
from dialkpg.search import SearchOptions
from dialkpg.search.beam import beam_search
from dialkpg.serialization.checkpoints import read_checkpoint
from dialkpg.serialization.exports import load_model
from dialkpg.tokenization.sequences import topic_source
from dialkpg.tokenization.vocabulary import EOS
from tests.commands import preprocess, refusal, run, train
from tests.synthetic import EXAMPLES, padded, topic, write_tiny_bart

POINTS, SUMMARIES = (EXAMPLES / kind / "test.jsonl" for kind in ("points", "summaries"))


def export(model, out, *flags):
    run("dialkpg", "export", model, out, *flags)
    return out


def weights(model):
    return load_model(model)[1].state_dict()


@torch.no_grad()
def logits(network):
    source = padded([0, 20, 21, 22, EOS])
    return network.logits(network.eval().decode(padded([EOS, 30, 31]), network.encode(source))[0])


@pytest.fixture(scope="module")
def adapted(tmp_path_factory, tiny_bart):
    folder = tmp_path_factory.mktemp("adapted")
    data = preprocess("dialkpg", EXAMPLES / "points", folder / "data", tokenizer=())
    flags = ["--pretrained", tiny_bart, "--lora-rank", 4, "--salience", "none"]
    return train(data, folder / "run", *flags, "--disable-validation", updates=3)


@pytest.mark.parametrize(
    ("model", "command"),
    [("points_model", ["points", POINTS, "--raw"]), ("summary_model", ["summarize", SUMMARIES])],
)
def test_an_export_gives_its_checkpoints_output(request, tmp_path, model, command):
    checkpoint = request.getfixturevalue(model)
    folder = export(export(checkpoint, tmp_path / "first"), tmp_path / "second")
    ours, theirs = (run("dialkpg", *command, "--model", m) for m in (folder, checkpoint))
    assert ours == theirs
    assert {file.suffix for file in folder.iterdir()} == {".json", ".safetensors"}
    half = weights(export(checkpoint, folder, "--half"))
    assert_close(half, weights(checkpoint), atol=1e-3, rtol=1e-3)


def test_a_loaded_model_outlasts_changes_to_its_file(points_model, tmp_path):
    folder = export(points_model, tmp_path / "model")
    network = Generator.load(folder, "fp32", "cpu").network
    before = logits(network)
    with (folder / "network.safetensors").open("r+b") as file:
        file.write(bytes((folder / "network.safetensors").stat().st_size))
    assert torch.equal(logits(network), before)


def test_an_adapter_is_small_and_is_merged_on_loading(adapted, tmp_path):
    whole, adapter = export(adapted, tmp_path / "w"), export(adapted, tmp_path / "a", "--adapter")
    large, small = ((f / "network.safetensors").stat().st_size for f in (whole, adapter))
    assert small < large / 100
    metadata, stored = read_checkpoint(adapted)
    expected = logits(network_from_weights(metadata.config, stored))
    for folder in (whole, adapter):
        metadata, network = load_model(folder)
        assert metadata.config.lora_rank == 0
        assert_close(logits(network), expected, atol=1e-5, rtol=0)


def test_an_adapter_refuses_another_base(adapted, tmp_path):
    config = export(adapted, tmp_path / "a", "--adapter") / "dialkpg.json"
    other = {"pretrained": write_tiny_bart(tmp_path / "other")}
    config.write_text(json.dumps(json.loads(config.read_text()) | other))
    line = refusal(run, "dialkpg", "points", POINTS, "--model", config.parent)
    assert "was trained on other weights than" in line


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("network.safetensors", "cut", "network.safetensors: damaged"),
        ("dialkpg.json", '{"format": 2}', "format version 2 is newer than 1; upgrade"),
        ("dialkpg.json", "{", "dialkpg.json: damaged"),
    ],
)
def test_a_damaged_or_newer_export_gets_one_line(points_model, tmp_path, file, content, message):
    (export(points_model, tmp_path / "m") / file).write_text(content)
    assert message in refusal(run, "dialkpg", "points", POINTS, "--model", tmp_path / "m")


def test_an_export_replaces_no_other_folder(points_model, tiny_bart, tmp_path):
    theirs = shutil.copytree(tiny_bart, tmp_path / "theirs")
    for flags in ([], ["--format", "transformers"]):
        assert "holds other files" in refusal(export, points_model, theirs, *flags)
    assert "is no adapter" in refusal(export, points_model, tmp_path / "new", "--adapter")


@pytest.mark.parametrize(("task", "kind"), [("dialkpg", "points"), ("tidsum", "summaries")])
def test_training_goes_on_from_an_export_with_one_flag(request, tmp_path, task, kind):
    model = request.getfixturevalue("points_model" if task == "dialkpg" else "summary_model")
    first = export(model, tmp_path / "first")
    flags = ["--pretrained", first, *["--topic-encoder", "none"] * (task == "tidsum")]
    data = preprocess(task, EXAMPLES / kind, tmp_path / "data", tokenizer=flags)
    slowly = ["--lr", 1e-6]
    onward = train(data, tmp_path / "run", "--pretrained", first, "--lora-rank", 2, *slowly)
    second = export(onward, tmp_path / "second", "--adapter")
    assert_close(weights(second), weights(first), atol=1e-4, rtol=0)
    assert (
        load_model(second)[0].topic_model_fingerprint
        == load_model(first)[0].topic_model_fingerprint
    )
    assert "training began with" in refusal(export, onward, first, "--adapter")


def test_transformers_finds_what_we_find_with_the_exported_backbone(points_data, tmp_path):
    plain = ["--salience", "none", "--session-encoding", "joint"]
    checkpoint = train(points_data, tmp_path / "run", *plain, updates=30)
    folder = export(checkpoint, tmp_path / "bart", "--format", "transformers")
    metadata, ours = load_model(checkpoint)
    source = padded(topic_source(topic("A: Hi.\nB: Hello."), metadata.tokenizer).tokens)
    text = "<session><utterance><seeker> Hi.<utterance><responder> Hello.</s>"
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    assert tokenizer.encode(text, add_special_tokens=False) == source[0].tolist()

    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    greedy = SearchOptions(beam=1, min_len=0, max_len_b=12)
    [[found]] = beam_search(ours, ours.eval().encode(source), torch.tensor([9]), greedy)
    expected = theirs.generate(source, num_beams=1, max_length=greedy.max_len_b + 3)[0, 2:]
    assert found.tokens.tolist() == expected.tolist()
    forced = theirs(padded([0, 20, 21, 22, EOS]), decoder_input_ids=padded([EOS, 0, 30, 31]))
    assert_close(logits(ours), forced.logits[0, 1:], atol=1e-4, rtol=0)
