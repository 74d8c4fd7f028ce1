import argparse
import shutil

import pytest
import torch
import transformers
from fairseq.logging import meters
from safetensors.torch import load_file

from dialkpg import InputError
from dialkpg.files.hub import model_file
from dialkpg.networks.bert import Bert
from dialkpg.networks.config import SHAPES, Dropout
from dialkpg.networks.msam import Msam, MsamConfig
from dialkpg.networks.pretrained import load_pretrained
from dialkpg.networks.weights import read_torch_file
from dialkpg.tokenization.vocabulary import BOS, EOS, PAD
from tests.synthetic import bart_tokenizer, padded, sentencepiece

BASE = "facebook/bart-base"


def msam(size, tokenizer):
    return Msam(MsamConfig(tokenizer.vocabulary, SHAPES[size], Dropout())).eval()


@torch.no_grad()
def test_untrained_msam_has_the_logits_of_transformers_bart():
    tokenizer = bart_tokenizer()
    ours = msam("base", tokenizer)
    load_pretrained(ours, BASE, tokenizer)
    theirs = transformers.BartForConditionalGeneration.from_pretrained(BASE).eval()
    words = [tokenizer.encode(text) for text in ("Cats purr when they are happy.", "Dogs bark.")]
    source = padded(*([BOS, *ids, EOS] for ids in words))

    states, packing = ours.decode(padded(*([EOS, *ids] for ids in words)), ours.encode(source))
    expected = theirs(
        source,
        attention_mask=source != PAD,
        decoder_input_ids=padded(*([EOS, BOS, *ids] for ids in words)),
    ).logits[:, 1:]
    logits = ours.logits(states)[:, : tokenizer.vocabulary.pieces]
    assert (logits - packing.unpad(expected)).abs().max() < 1e-4
    # The first word comes first: the convention is that of pretraining.
    assert ours.start(ours.encode(source))[1].argmax(-1).flatten().tolist() == [w[0] for w in words]


def test_a_fairseq_file_with_51201_rows_and_a_pickled_folder_load_alike(
    tiny_bart, tmp_path, monkeypatch
):
    weights = load_file(model_file(tiny_bart, "model.safetensors"))
    torch.save(weights, tmp_path / "pytorch_model.bin")
    shutil.copy(model_file(tiny_bart, "config.json"), tmp_path)
    weights = {name.removeprefix("model."): weight for name, weight in weights.items()}
    table = torch.cat([weights.pop("shared.weight"), torch.ones(51_201 - 50_265, 64)])
    weights |= {"encoder.embed_tokens.weight": table, "encoder.version": torch.ones(1)}
    state = {"args": argparse.Namespace(arch="bart_base"), "model": weights}
    monkeypatch.setattr(meters.AverageMeter, "__module__", "fairseq.meters")  # as in older releases
    state["extra_state"] = {"train_meters": {"loss": meters.AverageMeter()}}
    torch.save(state, tmp_path / "model.pt", _use_new_zipfile_serialization=False)

    loaded = []
    for name in (tiny_bart, str(tmp_path / "model.pt"), str(tmp_path)):
        torch.manual_seed(0)
        loaded.append(msam("tiny", bart_tokenizer()))
        load_pretrained(loaded[-1], name, bart_tokenizer())
        torch.testing.assert_close(loaded[-1].state_dict(), loaded[0].state_dict())
    assert torch.equal(loaded[1].embedding.weight[:50_265], table[:50_265])


def test_weights_for_another_size_or_tokenizer_are_refused(tiny_bart):
    with pytest.raises(InputError, match="this arch needs 4"):
        load_pretrained(msam("tiny", bart_tokenizer()), BASE, bart_tokenizer())
    with pytest.raises(InputError, match="preprocess with BART's tokenizer"):
        load_pretrained(msam("tiny", sentencepiece()), tiny_bart, sentencepiece())


@torch.no_grad()
def test_our_bert_has_the_states_of_transformers_bert(tiny_bert):
    ours, theirs = Bert(str(tiny_bert)), transformers.BertModel.from_pretrained(tiny_bert).eval()
    windows = [*ours.windows("bread and soup " * 30), *ours.windows("a ticket [SEP]")]
    assert list(map(len, windows)) == [64, 30, 7]
    for window, states in zip(windows, ours(windows), strict=True):
        torch.testing.assert_close(states, theirs(torch.tensor([window])).last_hidden_state[0])


def test_a_file_from_before_torch_1_6_loads_exactly_unless_it_is_cut_or_holds_code(tmp_path):
    whole = torch.randn(6, 4)
    state = {"a": whole, "view": whole[2:].T, "half": whole.half(), "n": torch.tensor(3)}
    torch.save(state, file := tmp_path / "old.pt", _use_new_zipfile_serialization=False)
    torch.testing.assert_close(read_torch_file(file), state, rtol=0, atol=0)
    (tmp_path / "cut.pt").write_bytes(file.read_bytes()[:-1])
    torch.save({"call": print}, tmp_path / "code.pt", _use_new_zipfile_serialization=False)
    for name in ("cut.pt", "code.pt"):
        with pytest.raises(InputError, match="cut short, or holding code"):
            read_torch_file(tmp_path / name)
