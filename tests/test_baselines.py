"""TextRank, and the trainable baselines through fairseq, on small random configurations."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from torch.testing import assert_close

from dialkpg.baselines.bertsum import select
from dialkpg.baselines.extractive import textrank
from dialkpg.baselines.seq2seq import Seq2Seq
from dialkpg.tokenization.sequences import target, topic_from_tokens, topic_source
from fairseq_plugins.data.folder import Folder
from tests.commands import generate, lines, preprocess, refusal, run, statistics, train, train_log
from tests.synthetic import topic, write_records

SIZES = {"d_model": 32, "vocab_size": 16, "pad_token_id": 0, "eos_token_id": 1}
BART_LIKE = {
    **SIZES,
    **{
        f"{half}_{k}": v
        for half in ("encoder", "decoder")
        for k, v in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
    },
    "dropout": 0.0,
    "init_std": 0.1,
}
CONFIGS = {
    "t5": transformers.T5Config(
        **SIZES,
        d_kv=16,
        d_ff=32,
        num_layers=1,
        num_heads=2,
        dropout_rate=0.0,
        decoder_start_token_id=0,
    ),
    "pegasus": transformers.PegasusConfig(**BART_LIKE, max_position_embeddings=32),
    "led": transformers.LEDConfig(**BART_LIKE, attention_window=4, decoder_start_token_id=1),
}
RECORDS = [
    {"sessions": [{"dialogue": f"A: what\nB: {p}"} for p in points], "points": points}
    for points in (["cats purr", "dogs bark"], ["owls hunt"])
]


def write_model(folder, kind):
    words = "<pad> </s> <unk> seeker responder : what cats purr dogs bark owls hunt < point >"
    backend = Tokenizer(models.WordLevel({w: i for i, w in enumerate(words.split())}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(CONFIGS[kind]).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baselines")
    for split in ("train", "valid", "test"):
        write_records(folder / "in" / f"{split}.jsonl", RECORDS)
    return preprocess("dialkpg", folder / "in", folder / "data")


@pytest.mark.parametrize(
    ("kind", "more"), [("t5", []), ("t5", ["--fusion-in-decoder"]), ("pegasus", []), ("led", [])]
)
def test_a_transformers_model_learns_its_lists(data, tmp_path, kind, more):
    flags = ["--task", "baseline", "--arch", "transformers", "--lr", 0.01, *more]
    flags += ["--pretrained", write_model(tmp_path / "model", kind), "--eval-rouge"]
    assert statistics(train_log(data, tmp_path, *flags, updates=60))["rougeLsum"] == 100
    log = generate(data, tmp_path / "checkpoint_last.pt", "--task", "baseline")
    assert lines(log, "D") == ["cats purr <point> dogs bark", "owls hunt"]


@torch.no_grad()
def test_fusion_encodes_each_session_alone_and_a_typed_marker_stays_text(tmp_path):
    folder = str(write_model(tmp_path, "t5"))
    fused, joint = (Seq2Seq(folder, fusion, 100).eval() for fusion in (True, False))

    def first_session(system, other):
        return system._encode([topic("A: cats purr", other)])["encoder_outputs"][0][0, :4]

    assert_close(first_session(fused, "A: dogs"), first_session(fused, "A: owls hunt"))
    assert not torch.allclose(first_session(joint, "A: dogs"), first_session(joint, "A: owls hunt"))
    assert fused._target(["cats <point> purr", "dogs"]).count(fused.separator) == 1


def test_bertsum_learns_the_oracles_choice(tmp_path, tiny_bert):
    records = [
        {"dialogue": "\n".join(f"A: {text}" for text in said), "points": ["bread"]}
        for said in (
            ["bread", "train"],
            ["train"] * 12 + ["bread"] + ["ferry"] * 12,
        )  # past BERT's positions
    ]
    for split in ("train", "valid", "test"):
        write_records(tmp_path / "in" / f"{split}.jsonl", records)
    data = preprocess("dialkpg", tmp_path / "in", tmp_path / "data")
    flags = ["--task", "baseline", "--arch", "bertsum", "--pretrained", tiny_bert]
    model = train(data, tmp_path, *flags, "--dropout", 0, updates=80)
    assert lines(generate(data, model, "--task", "baseline"), "D") == ["bread", "bread"]
    assert "other data or options" in refusal(train, data, tmp_path, *flags)
    assert "only --beam" in refusal(generate, data, model, "--task", "baseline", "--temperature", 2)
    assert "--task baseline" in refusal(generate, data, model)
    assert "--task baseline" in refusal(
        run, "dialkpg", "points", tmp_path / "in" / "test.jsonl", "--model", model
    )


def test_bertsum_blocks_repeated_trigrams():
    assert select(["a b c", "x", "a b c d", "y"], [0.9, 0.2, 0.8, 0.1]) == ["a b c", "x"]


def test_tokens_read_back_as_the_topic(data):
    tokenizer = Folder(data, "dialkpg").tokenizer
    given = topic("seeker: a <session>\nresponder:", "responder: b", points=["c", "d e"])
    found = topic_from_tokens(
        tokenizer, topic_source(given, tokenizer).tokens, target(given.points, tokenizer)
    )
    assert [s.turns for s in found.sessions] == [s.turns for s in given.sessions]
    assert found.points == given.points


def test_textrank_takes_the_utterance_most_like_the_others():
    said = "A: cats sleep\nB: hello\nA: cats purr and dogs bark\nB: dogs run\nA: lions purr"
    assert textrank(topic(said), 0.2) == ["cats purr and dogs bark"]
    assert textrank(topic("")) == []
