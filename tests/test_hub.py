"""Pinned revisions and failed downloads, with a made-up cache and no network."""

import errno
import json
import re
import shutil
from unittest import mock

import httpx2
import pytest
import torch
import transformers
from huggingface_hub import constants, errors

from dialkpg import InputError
from dialkpg.baselines.seq2seq import Seq2Seq
from dialkpg.files import hub
from dialkpg.files.shipped import SHIPPED, model_path
from dialkpg.networks.bert import Bert
from dialkpg.networks.weights import read_hub_weights
from tests.commands import ROOT

PIN, OTHER = hub.REVISIONS[hub.MINILM], "0" * 40


@pytest.fixture
def download(tmp_path, monkeypatch):
    """The hub's client, offline, beside an empty cache."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "_unreachable", set())
    client = mock.Mock(side_effect=errors.LocalEntryNotFoundError("Offline"))
    monkeypatch.setattr(hub, "hf_hub_download", client)
    return client


def cached(cache, commit, name="config.json", content="{}"):
    """As a download of the main branch leaves it."""
    repo = cache / f"models--{hub.MINILM.replace('/', '--')}"
    link, blob = repo / "snapshots" / commit / name, repo / "blobs" / f"{commit}-{name}"
    for file, text in ((repo / "refs" / "main", commit), (blob, content)):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(blob)
    return link


def answer(kind, status):
    request = httpx2.Request("HEAD", "https://hub.invalid")
    return kind(f"{status} Error", response=httpx2.Response(status, request=request))


def test_the_named_models_and_the_shipped_models_bases_are_pinned():
    named = {value for key, value in vars(hub).items() if key.isupper() and isinstance(value, str)}
    for name in SHIPPED:
        state = json.loads((model_path(name) / "dialkpg.json").read_text())
        named |= {state["pretrained"], (state["topic_model"] or {}).get("encoder", hub.MINILM)}
    assert named <= hub.REVISIONS.keys()
    assert all(re.fullmatch("[0-9a-f]{40}", commit) for commit in hub.REVISIONS.values())


def test_nothing_downloads_around_the_table():
    files = [
        file for name in ("dialkpg", "fairseq_plugins") for file in (ROOT / name).rglob("*.py")
    ]
    calls = re.compile(r"(hf_hub_download|snapshot_download|from_pretrained)\(")
    assert {file.name for file in files if calls.search(file.read_text())} == {
        "hub.py",
        "seq2seq.py",
    }


@pytest.mark.parametrize(
    ("name", "repo", "revision"),
    [
        (hub.MINILM, hub.MINILM, PIN),
        (f"{hub.MINILM}@main", hub.MINILM, "main"),
        ("a/b", "a/b", None),
    ],
)
def test_a_download_asks_for_the_pin_or_the_named_revision(download, name, repo, revision):
    with pytest.raises(InputError, match="connect once"):
        hub.model_file(name, "model.safetensors", "pytorch_model.bin")
    download.assert_called_once_with(repo, "model.safetensors", revision=revision)


def test_a_baseline_asks_for_the_pin(download, tmp_path):
    cached(tmp_path, PIN)
    with (
        mock.patch.object(transformers.AutoTokenizer, "from_pretrained") as tokenizer,
        mock.patch.object(transformers.AutoModelForSeq2SeqLM, "from_pretrained") as model,
    ):
        model.side_effect = ValueError("Unknown")
        with pytest.raises(InputError, match="not an encoder-decoder"):
            Seq2Seq(hub.MINILM, False, 10)
    assert [call.call_args.kwargs["revision"] for call in (tokenizer, model)] == [PIN, PIN]


def test_a_folders_name_may_hold_an_at_sign(tiny_bert, tmp_path):
    assert Bert(str(shutil.copytree(tiny_bert, tmp_path / "bert@2")))


def test_the_pin_is_found_in_the_cache_after_the_main_branch_has_moved(download, tmp_path):
    pinned, moved = cached(tmp_path, PIN), cached(tmp_path, OTHER)
    assert hub.model_file(hub.MINILM, "config.json") == pinned
    assert hub.model_file(f"{hub.MINILM}@main", "config.json") == moved
    download.assert_not_called()


def test_a_cache_of_another_commit_serves_only_while_offline(download, tmp_path, caplog):
    files = [cached(tmp_path, OTHER, name) for name in ("config.json", "tokenizer.json")]
    with mock.patch.object(hub, "hf_hub_download", return_value=tmp_path / "pinned"):
        (tmp_path / "pinned").touch()
        assert hub.model_file(hub.MINILM, "config.json") == tmp_path / "pinned"
    assert [hub.model_file(hub.MINILM, file.name) for file in files] == files
    assert download.call_count == caplog.text.count("cannot download its pinned revision") == 1
    with pytest.raises(InputError):
        hub.model_file(f"{hub.MINILM}@{PIN}", "config.json")


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (answer(errors.GatedRepoError, 403), "is gated; accept its terms"),
        (answer(errors.RepositoryNotFoundError, 401), "check the name, or for a private model"),
        (answer(errors.RevisionNotFoundError, 404), "has no revision v2"),
        (answer(errors.RemoteEntryNotFoundError, 404), "the model has no model.safetensors"),
        (answer(errors.HfHubHTTPError, 503), r"\(503 Error\)"),
        (httpx2.RemoteProtocolError("peer closed connection"), "broke off .peer closed.*run again"),
        (httpx2.ReadTimeout(""), r"broke off \(ReadTimeout\)"),
        (OSError("Consistency check failed.\nRetry"), "broke off"),
        (ConnectionResetError(errno.ECONNRESET, "Reset"), "broke off"),
        (RuntimeError("CAS service error"), "broke off"),
        (OSError(errno.ENOSPC, "No space left"), "No space left.*set HF_HUB_CACHE"),
        (OSError(errno.EROFS, "Read-only"), "Read-only.*set HF_HUB_CACHE"),
    ],
)
def test_a_failed_download_names_its_cause_in_one_line(download, error, advice):
    download.side_effect = error
    with pytest.raises(InputError, match=rf"^a/b@v2: .*{advice}.*\Z"):
        read_hub_weights("a/b@v2")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "pytorch_model.bin"])
def test_a_damaged_file_in_the_cache_names_what_to_delete(download, tmp_path, name):
    blob = cached(tmp_path, PIN, name, '{"cut": ').resolve()
    read = Bert if name == "config.json" else read_hub_weights
    with pytest.raises(InputError, match=f"{name}: damaged .* delete {re.escape(str(blob))},"):
        read(hub.MINILM)


def test_shards_load_as_the_whole_and_a_missing_one_is_named(tiny_bert, tmp_path):
    transformers.BertModel.from_pretrained(tiny_bert).save_pretrained(
        tmp_path, max_shard_size="9KB"
    )
    first, _, *_ = sorted(tmp_path.glob("model-*.safetensors"))
    torch.testing.assert_close(read_hub_weights(str(tmp_path)), read_hub_weights(str(tiny_bert)))
    first.unlink()
    with pytest.raises(InputError, match=f"has no {first.name}"):
        read_hub_weights(str(tmp_path))
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"a": "../b"}}')
    with pytest.raises(InputError, match=r"index\.json: damaged"):
        read_hub_weights(str(tmp_path))
