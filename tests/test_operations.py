"""The operations written for speed, against torch's own and against autograd."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from dialkpg.networks import attention, dropout, embedding
from dialkpg.networks.linear import Linear

BF16 = torch.autocast("cpu", torch.bfloat16)


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def filled(module):
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return module


def gradients(*tensors):
    return [tensor.grad for tensor in tensors if tensor.requires_grad]


@pytest.mark.parametrize("adapted", [False, True])
@pytest.mark.parametrize("passes", [1, 2])
def test_the_blockwise_loss_has_autograds_values_and_gradients(monkeypatch, adapted, passes):
    monkeypatch.setattr(embedding, "_BLOCK", 7)
    ours = embedding.TiedEmbedding(30, 8)
    if adapted:
        ours.add_lora()
    plain = copy.deepcopy(filled(ours))
    tokens, target = torch.tensor([3, 29, 3, 25, 0]), torch.tensor([0, 6, 7, 24, 27])
    weights = torch.randn(2, 5)
    for _ in range(2):  # the second step reuses the first's memory
        ours.zero_grad(), plain.zero_grad()
        for _ in range(passes):  # as under --update-freq
            found = torch.stack(ours.log_probabilities(ours(tokens).tanh(), target))
            scores = F.linear(plain.merged()[tokens].tanh(), plain.merged()).log_softmax(1)
            wanted = torch.stack([scores[range(5), target], scores.mean(1)])
            assert_close(found, wanted)
            (weights * (found + wanted)).sum().backward()
        assert_close(gradients(*ours.parameters()), gradients(*plain.parameters()))


@pytest.mark.parametrize("causal", [False, True])
def test_attention_by_products_has_the_fused_kernels_values_and_gradients(monkeypatch, causal):
    monkeypatch.setattr(attention, "_BLOCK_SCORES", 150)
    inputs = [torch.randn(5, 2, 6, 4, requires_grad=True) for _ in range(3)]
    mask = None if causal else (torch.arange(6) < torch.arange(2, 7)[:, None])[:, None, None]
    found = attention.attention_by_matmul(*inputs, mask, 0.0)
    wanted = F.scaled_dot_product_attention(*inputs, mask, is_causal=causal)
    assert_close(found, wanted)
    weights = torch.randn_like(found)
    assert_close(*(torch.autograd.grad(out, inputs, weights) for out in (found, wanted)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_has_its_rate_keeps_the_mean_and_is_independent(dtype, rate):
    ones = torch.ones(1000, 500, dtype=dtype)
    first, second = (dropout.dropout(ones, rate).float() for _ in range(2))
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.004)
    assert first.mean() == pytest.approx(1, abs=0.003)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(rate**2, abs=0.003)


def test_a_mask_depends_on_the_seed_alone():
    def mask():
        torch.manual_seed(5)
        return dropout.dropout_mask(torch.empty(999), 0.3)

    first = mask()
    dropout.dropout_mask(torch.empty(3_000_000), 0.3)  # makes the long mask grow
    assert torch.equal(first, mask())


def test_an_adapter_starts_at_zero_and_merges_exactly():
    layer, x = filled(Linear(16, 8)), torch.randn(3, 16)
    before = layer(x)
    layer.add_lora(2)
    assert torch.equal(layer(x), before)
    assert_close(filled(layer)(x), F.linear(x, layer.merged(), layer.bias))


@torch.no_grad()
def test_a_prepacked_weight_follows_training_and_loading():
    layer, x = Linear(16, 8), torch.randn(3, 2, 16)
    layer.add_lora(2)

    def check():
        with BF16:
            found = layer.eval()(x)
        assert_close(found.float(), layer(x), atol=0.1, rtol=0.02)

    filled(layer)
    check()
    layer.load_state_dict(filled(copy.deepcopy(layer.train())).state_dict())
    check()
    layer.load_state_dict({k: -v for k, v in layer.state_dict().items()})
    check()
    layer.train().up.data.mul_(-3)  # as fairseq's optimizers do
    check()
