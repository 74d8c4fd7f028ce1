"""Damaged model folders, BARTs of other kinds, and sentence encoders other than MiniLM."""

import argparse
import json
import shutil
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from dialkpg import InputError
from dialkpg.files.hub import MINILM, model_file
from dialkpg.grouping.assignment import assign_topics
from dialkpg.networks.bart import Bart
from dialkpg.networks.bert import Bert
from dialkpg.networks.calibration import find_center
from dialkpg.networks.config import SHAPES, BartConfig, Dropout
from dialkpg.networks.pretrained import load_pretrained, pretrained_weights
from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.readers import parse_sessions, read_rows
from tests.commands import ROOT, refusal, run
from tests.synthetic import EXAMPLES, bart_tokenizer

STORED = ROOT / "tests" / "stored" / "version-1"
TRANSCRIPT = ROOT / "tests" / "cases" / "faults" / "good_transcript.txt"
DAMAGE = {
    "half": lambda data: data[: len(data) // 2],
    "inside a letter": lambda data: data[:20] + "é".encode()[:1],
    "empty": lambda _: b"",
    "other JSON": lambda _: b"[]",
}


def damaged(source, folder, name, how):
    file = shutil.copytree(source, folder / "model") / name
    file.write_bytes(DAMAGE[how](file.read_bytes()))
    return file.parent


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("name", ["tokenizer.json", "dialkpg.json"])
def test_a_damaged_export_names_the_file(tmp_path, name, how):
    folder = damaged(STORED / "export", tmp_path, name, how)
    line = refusal(run, "dialkpg", "points", TRANSCRIPT, "--model", folder)
    assert f"{folder / name}: damaged" in line


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("name", ["tokenizer.json", "config.json", "model.safetensors"])
def test_a_damaged_encoder_names_the_file(tiny_bert, tmp_path, name, how):
    with pytest.raises(InputError, match=f"{name}: damaged"):
        Bert(str(damaged(tiny_bert, tmp_path, name, how)))


def load_bart(name):
    bart = Bart(BartConfig(bart_tokenizer().vocabulary, SHAPES["tiny"], Dropout()))
    load_pretrained(bart, str(name), bart_tokenizer())


def test_a_barts_damaged_config_is_named(tiny_bart, tmp_path):
    with pytest.raises(InputError, match=r"config\.json: damaged"):
        load_bart(damaged(tiny_bart, tmp_path, "config.json", "half"))


def variant(source, folder, settings, weights):
    config = json.loads((Path(source) / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | settings))
    save_file(load_file(Path(source) / "model.safetensors") | weights, folder / "model.safetensors")
    return str(folder)


@pytest.mark.parametrize(
    ("settings", "weights", "cause"),
    [
        ({}, {"final_logits_bias": (1, 50_265)}, "final_logits_bias that is not zero"),
        ({"tie_word_embeddings": False}, {"lm_head.weight": (50_265, 64)}, "untied embeddings"),
        ({}, {"model.decoder.embed_tokens.weight": (50_265, 64)}, "untied embeddings"),
        ({}, {"model.decoder.layer_norm.weight": (64,)}, "layer norm after its last layer"),
        ({"decoder_attention_heads": 8}, {}, "decoder_attention_heads is 8"),
        ({"decoder_ffn_dim": 32}, {}, "decoder_ffn_dim is 32"),
    ],
)
def test_a_bart_of_another_kind_is_refused_unless_an_adapter_was_trained_on_it(
    tiny_bart, tmp_path, settings, weights, cause
):
    name = variant(tiny_bart, tmp_path, settings, {k: torch.ones(v) for k, v in weights.items()})
    with pytest.raises(InputError, match=cause):
        load_bart(name)
    assert pretrained_weights(name, SHAPES["tiny"], bart_tokenizer())


def test_copies_of_a_tied_table_load_and_a_fairseq_file_is_checked_too(tiny_bart, tmp_path):
    weights = load_file(Path(tiny_bart) / "model.safetensors")
    load_bart(variant(tiny_bart, tmp_path, {}, {"lm_head.weight": weights["model.shared.weight"]}))
    args = argparse.Namespace(decoder_attention_heads=8)
    torch.save({"args": args, "model": weights}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="decoder_attention_heads is 8"):
        load_bart(tmp_path / "model.pt")


def sentence_model(source, folder, pooling, modules=("Transformer", "Pooling"), **text):
    shutil.copytree(source, folder, dirs_exist_ok=True)
    (folder / "pool").mkdir()
    listed = [{"type": f"sentence_transformers.models.{m}", "path": "pool"} for m in modules]
    files = {"modules.json": listed, "pool/config.json": pooling, "sentence_bert_config.json": text}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return SentenceEncoder(str(folder), "fp32")


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode_max_tokens": True, "include_prompt": True}, lambda x: x.amax(0)),
        ({"pooling_mode_mean_tokens": True}, lambda x: x.mean(0)),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
    ],
)
@torch.no_grad()
def test_an_encoder_pools_and_cuts_windows_as_its_files_say(tiny_bert, tmp_path, config, pool):
    ours = sentence_model(tiny_bert, tmp_path, config, max_seq_length=4)
    theirs, bert = transformers.BertModel.from_pretrained(tiny_bert).eval(), Bert(str(tiny_bert))
    states = (theirs(torch.tensor(bert.windows(t)))[0][0] for t in ("bread soup", "train hotel"))
    expected = F.normalize(sum(map(pool, states)), dim=0)
    assert_close(ours.uncalibrated(["bread soup train hotel"])[0], expected)


@pytest.mark.parametrize(
    ("config", "modules", "cause"),
    [
        ({"pooling_mode_weightedmean_tokens": True}, ["Pooling"], "pools by weightedmean"),
        ({"pooling_mode": ["cls", "max"]}, ["Pooling"], r"pools by cls\+max"),
        ({}, ["Pooling", "Dense"], "has a Dense module"),
    ],
)
def test_an_encoder_that_needs_more_is_refused(tiny_bert, tmp_path, config, modules, cause):
    with pytest.raises(InputError, match=cause):
        sentence_model(tiny_bert, tmp_path, config, modules)(["bread"])


def test_an_encoder_that_tells_nothing_apart_gets_a_warning(caplog):
    torch.manual_seed(0)
    find_center("noise", lambda texts: F.normalize(torch.rand(len(texts), 64)))
    assert "hardly tells paraphrases" in caplog.text


@pytest.fixture
def minilm(tmp_path):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        shutil.copy(model_file(MINILM, name), tmp_path)
    return tmp_path


def test_a_folder_with_minilm_needs_no_calibration(minilm, encoder):
    texts = ["Refunds take 14 days.", "cats"]
    assert torch.equal(SentenceEncoder(str(minilm), "fp32")(texts), encoder(texts))


def test_topics_stay_apart_under_an_encoder_whose_cosines_are_all_high(minilm, encoder, caplog):
    """As E5's are."""
    weights = {k: v.clone() for k, v in load_file(minilm / "model.safetensors").items()}
    weights["encoder.layer.5.output.LayerNorm.bias"] += 0.7
    save_file(weights, minilm / "model.safetensors")
    shifted, sessions = SentenceEncoder(str(minilm), "fp32"), read_rows(EXAMPLES / "support.csv")
    sessions = parse_sessions(sessions)
    assert len(set(assign_topics(sessions, shifted.uncalibrated))) == 1
    assert assign_topics(sessions, shifted) == assign_topics(sessions, encoder)
    assert not caplog.text
