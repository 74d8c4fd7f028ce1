"""Through `fairseq-train` and `fairseq-validate`."""

import copy
import random
import re
from dataclasses import fields
from typing import get_args

import pytest
import torch
from fairseq import options
from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.models import MODEL_DATACLASS_REGISTRY
from fairseq.optim import OPTIMIZER_REGISTRY
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig
from fairseq.registry import REGISTRIES
from torch.testing import assert_close

from dialkpg.networks.bart import Encoder
from dialkpg.networks.msam import SALIENCE_MODES, SESSION_ENCODINGS
from dialkpg.serialization.checkpoints import read_checkpoint
from dialkpg.text.point_lists import split_points
from fairseq_plugins.compat.adam import FairseqAdam as FusedAdam
from fairseq_plugins.tasks import conversation
from fairseq_plugins.tasks.task_options import TaskOptions
from tests.commands import (
    fairseq,
    generate,
    lines,
    preprocess,
    refusal,
    statistics,
    train,
    train_log,
)
from tests.synthetic import EXAMPLES, write_records


def test_a_tiny_model_learns_to_remove_duplicates(tmp_path):
    rng = random.Random(0)
    said = list(dict.fromkeys(tuple(rng.choices("12345", k=4)) for _ in range(900)))
    unseen = [words for words in said if len(set(words)) < 4][:40]
    for split, items in (("train", [w for w in said if w not in unseen]), ("valid", unseen)):
        records = [
            {
                "sessions": [{"dialogue": f"A: {word}"} for word in words],
                "points": sorted(set(words)),
            }
            for words in items
        ]
        write_records(tmp_path / "in" / f"{split}.jsonl", records)
    data = preprocess("dialkpg", tmp_path / "in", tmp_path / "data")
    flags = ["--lr-scheduler", "polynomial_decay", "--total-num-update", 200, "--lr", 3e-3]
    flags += ["--dropout", 0, "--max-tokens", 400, "--update-freq", 3, "--clip-norm", 1]
    flags += ["--token-weight", 0.1, "--utterance-weight", 0.1, "--session-weight", 0.1]
    log = generate(data, train(data, tmp_path, *flags, updates=200), "--gen-subset", "valid")
    found = [list(split_points(line)) for line in lines(log, "D")]
    assert sum(a == sorted(set(b)) for a, b in zip(found, unseen, strict=True)) >= 36


@pytest.mark.parametrize("encoding", SESSION_ENCODINGS)
@pytest.mark.parametrize("salience", SALIENCE_MODES)
def test_every_ablation_of_table_3_trains(points_data, tmp_path, encoding, salience):
    flags = ["--session-encoding", encoding, "--salience", salience, "--salience-feed", "gold"]
    logged = statistics(train_log(points_data, tmp_path, *flags, updates=1))
    config = read_checkpoint(tmp_path / "checkpoint_last.pt")[0].config
    assert (config.session_encoding, config.salience, config.salience_feed) == (
        encoding,
        salience,
        "gold",
    )
    levels = {"moe": 3, "linear": 3, "none": 0}.get(salience, 1)
    assert sum(name.endswith("_accuracy") for name in logged) == levels
    weights = {"generation": 1, "token": 0.5, "utterance": 1, "session": 0.5}
    total = sum(weight * logged.get(f"{name}_loss", 0) for name, weight in weights.items())
    assert logged["loss"] == pytest.approx(total, abs=0.01)


def test_validation_rouge_picks_the_best_checkpoint_and_validate_agrees(
    points_data, points_model, tmp_path
):
    flags = ["--best-checkpoint-metric", "rougeLsum", "--finetune-from-model", points_model]
    flags += ["--valid-subset", "test", "--ignore-unused-valid-subsets"]
    assert "--maximize-best-checkpoint-metric" in refusal(train, points_data, tmp_path, *flags)
    logged = statistics(
        train_log(points_data, tmp_path, *flags, "--maximize-best-checkpoint-metric"), "test"
    )
    best = tmp_path / "checkpoint_best.pt"
    assert torch.load(best, weights_only=True)["extra_state"]["best"] == logged["rougeLsum"] > 0
    again = fairseq(
        "validate", points_data, "--path", best, "--batch-size", 1, "--valid-subset", "test"
    )
    for name in ("loss", "rougeLsum", "token_accuracy"):
        assert statistics(again, "test")[name] == pytest.approx(logged[name], abs=0.011)


def test_no_example_is_skipped_for_its_size_or_its_batch(points_data, tmp_path):
    log = train_log(points_data, tmp_path, "--max-tokens", 10, "--max-epoch", 1, updates=99)
    assert statistics(log, "train")["num_updates"] == 20


def test_a_topic_of_ten_long_sessions_trains_and_generates_whole(tmp_path):
    def session(n):
        turns = 130 if n == 0 else 45  # the first is over 1,024 tokens on its own
        return {
            "dialogue": "\n".join(f"A: we talk about item {n} and part {t}" for t in range(turns))
        }

    record = {"sessions": [session(n) for n in range(10)], "points": ["Items have parts."]}
    for split in ("train", "valid", "test"):
        write_records(tmp_path / "in" / f"{split}.jsonl", [record])
    data = preprocess("dialkpg", tmp_path / "in", tmp_path / "data")
    encoded = []
    with torch.nn.modules.module.register_module_forward_pre_hook(
        lambda module, args: encoded.append(args[1].lengths) if type(module) is Encoder else None
    ):
        log = generate(data, train(data, tmp_path, updates=1))
    [source] = lines(log, "S")
    assert source.count("<utterance>") == 130 + 9 * 45
    assert source.endswith("item 9 and part 44")
    assert len(lines(log, "D")) == 1
    tokens = (data / "train.source.bin").stat().st_size // 4
    assert tokens > 4000
    assert [int(windows.sum()) for windows in encoded] == [tokens] * 3  # train, valid, generate
    assert all(len(windows) > 10 and windows.max() <= 1024 for windows in encoded)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_small_updates_count_and_a_resumed_run_ends_on_the_same_weights(
    points_data, tmp_path, precision
):
    flags = ["--precision", precision, "--lr", 3e-5]
    whole = train(points_data, tmp_path / "whole", *flags, updates=6)
    early = copy.deepcopy(
        read_checkpoint(train(points_data, tmp_path / "parts", *flags, updates=2))[1]
    )
    resumed = read_checkpoint(train(points_data, tmp_path / "parts", *flags, updates=6))[1]
    assert_close(resumed, read_checkpoint(whole)[1], rtol=0, atol=0)
    name = "encoder.norm.weight"  # near 1, where bf16 cannot hold a step of 3e-5
    assert resumed[name].dtype == torch.float32
    assert (resumed[name] != early[name]).float().mean() > 0.9
    state = torch.load(whole, weights_only=True)["last_optimizer_state"]["state"]
    assert {moments["exp_avg"].dtype for moments in state.values()} == {torch.float32}


def test_bf16_is_close_to_fp32_and_not_the_same(points_data, points_model):
    full, half = (
        statistics(
            fairseq(
                "validate", points_data, "--path", points_model, "--batch-size", 2, "--precision", p
            )
        )
        for p in ("fp32", "bf16")
    )
    assert half["loss"] == pytest.approx(full["loss"], rel=0.02)
    assert half["ppl"] != full["ppl"]


@pytest.mark.parametrize("max_norm", [0, 0.5])
def test_the_fused_step_is_fairseqs_adam(max_norm):
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(5, 3)) for _ in range(2)]
    theirs = copy.deepcopy(ours)
    config = FairseqAdamConfig(adam_betas="(0.9, 0.99)", adam_eps=1e-2, weight_decay=0.1)
    config.lr, config.tpu = [0.1], False
    fused, stock = FusedAdam(config, ours), FairseqAdam(config, theirs)
    assert OPTIMIZER_REGISTRY["adam"] is FusedAdam
    for step in range(4):
        gradients = [None if (step, i) == (1, 1) else torch.randn(5, 3) for i in range(2)]
        norms = []
        for optimizer in (fused, stock):
            optimizer.zero_grad()
            for parameter, gradient in zip(optimizer.params, gradients, strict=True):
                parameter.grad = copy.deepcopy(gradient)
            optimizer.multiply_grads(0.25)
            norms.append(optimizer.clip_grad_norm(max_norm))
            optimizer.step()
        assert_close(*norms)
    assert_close(ours, theirs)
    assert_close(fused.state_dict()["state"], stock.state_dict()["state"])


def test_adapters_train_while_the_backbone_stays(points_data, tmp_path):
    flags = ["--lora-rank", 4]
    before = copy.deepcopy(read_checkpoint(train(points_data, tmp_path, *flags, updates=1))[1])
    first = statistics(
        fairseq(
            "validate", points_data, "--path", tmp_path / "checkpoint_last.pt", "--batch-size", 2
        )
    )
    last = statistics(train_log(points_data, tmp_path, *flags, updates=20))
    after = read_checkpoint(tmp_path / "checkpoint_last.pt")[1]
    assert last["nll_loss"] < first["nll_loss"]
    frozen = {name for name in after if torch.equal(after[name], before[name])}
    matrices = r"(embedding|positions|into|back|source_key|source_value)\.weight$"
    backbone = (name for name in after if not name.startswith("session_context."))
    assert frozen == {name for name in backbone if re.search(matrices, name)}
    assert len(lines(generate(points_data, tmp_path / "checkpoint_last.pt"), "D")) == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--criterion", "cross_entropy"], "needs --criterion msam"),
        (["--arch", "tidsum_tiny"], "needs --arch msam_tiny"),
        (["--restore-file", "chekpoint.pt"], "--restore-file chekpoint.pt: no such file"),
        (["--amp"], "--precision does not go with"),
        (["--bf16"], "use --precision bf16"),
        (["--dropout", 1], "at least 0 and under 1"),
        (["--salience", "tokens"], "--salience 'tokens' is not one of"),
        (["--pretrained", EXAMPLES], "the folder has no config.json"),
    ],
)
def test_mistakes_that_would_train_the_wrong_thing_are_refused(
    points_data, tmp_path, flags, message
):
    assert message in refusal(train, points_data, tmp_path, *flags)


def test_a_second_run_cannot_continue_the_first_by_mistake(points_data, tmp_path):
    model = train(points_data, tmp_path / "run")
    assert "another salience_feed" in refusal(
        train, points_data, model.parent, "--salience-feed", "gold"
    )
    assert "another pretrained" in refusal(train, points_data, model.parent, "--pretrained", "x")
    splits = [f"--{name}={EXAMPLES / 'points' / 'test.jsonl'}" for name in ("train", "valid")]
    other = preprocess(
        "dialkpg", tmp_path, tmp_path / "other", *splits, tokenizer=["--reuse", points_data]
    )
    assert "on other data" in refusal(train, other, model.parent)
    assert train(other, tmp_path / "onward", "--finetune-from-model", model).exists()
    retokenized = preprocess("dialkpg", tmp_path, tmp_path / "retokenized", *splits)
    assert "another tokenizer" in refusal(generate, retokenized, model, "--gen-subset", "valid")


def test_a_checkpoint_loads_without_its_origins_or_newer_fields(
    points_data, points_model, tmp_path, monkeypatch
):
    state = torch.load(points_model, weights_only=True)
    state["cfg"]["model"]["pretrained"] = "facebook/bart-base"
    state["task_state"]["dialkpg"]["pretrained"] = "facebook/bart-base"
    state["cfg"]["task"]["restore_file"] = "deleted.pt"
    del state["cfg"]["model"]["salience_feed"], state["cfg"]["task"]["eval_rouge"]
    torch.save(state, tmp_path / "checkpoint_last.pt")
    monkeypatch.setattr(conversation, "load_pretrained", lambda *_: pytest.fail("fetched BART"))
    path = tmp_path / "checkpoint_last.pt"
    assert (
        statistics(fairseq("validate", points_data, "--path", path, "--batch-size", 2))["loss"] > 0
    )
    assert len(lines(generate(points_data, path), "D")) == 3
    train(points_data, tmp_path, "--pretrained", "facebook/bart-base", updates=81)


def test_training_needs_no_validation_split_when_told_so(tmp_path):
    flags = [f"--train={EXAMPLES / 'points' / 'train.jsonl'}"]
    data = preprocess("dialkpg", tmp_path, tmp_path / "data", *flags)
    assert "no split 'valid'" in refusal(train, data, tmp_path)
    assert train(data, tmp_path, "--disable-validation").exists()


@pytest.mark.parametrize("size", ["tiny", "base", "large"])
@pytest.mark.parametrize(("task", "method"), [("dialkpg", "msam"), ("tidsum", "tidsum")])
def test_each_of_our_flags_arrives(task, method, size):
    groups = {
        "task": TaskOptions,
        "model": MODEL_DATACLASS_REGISTRY[f"{method}_{size}"],
        "criterion": REGISTRIES["criterion"]["dataclass_registry"][method],
    }
    assert groups["model"].pretrained == ("none" if size == "tiny" else f"facebook/bart-{size}")
    taken = set(options.get_training_parser()._option_string_actions)
    taken |= set(options.get_interactive_generation_parser()._option_string_actions)
    argv = ["data", "--task", task, "--arch", f"{method}_{size}", "--criterion", method]
    wanted = {}
    for group, dataclass in groups.items():
        for field in fields(dataclass)[len(fields(FairseqDataclass)) :]:
            if "help" in field.metadata and field.name != "data":
                flag = "--" + field.name.replace("_", "-")
                assert flag not in taken
                assert field.default is not True  # passing such a flag would turn it off
                wanted[group, field.name] = value = (*get_args(field.type), field.type)[0](7)
                argv += [flag] if value is True else [flag, str(value)]
    args = options.parse_args_and_arch(options.get_training_parser(), argv)
    cfg = convert_namespace_to_omegaconf(args)
    assert {(group, name): cfg[group][name] for group, name in wanted} == wanted
