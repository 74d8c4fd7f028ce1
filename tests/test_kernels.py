"""Each kernel against the torch operations that it stands in for, and the search on them all."""

import os
import sys

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard
from torch.testing import assert_close

from dialkpg.kernels import ranking
from dialkpg.kernels.attention import attend_within
from dialkpg.kernels.kv_cache import IndexedKVCache
from dialkpg.kernels.matmul import Int8Matrix
from dialkpg.kernels.norms import add_and_norm
from dialkpg.networks.attention import KVCache, attention, split_heads
from dialkpg.networks.backends import INT8, has_fast_int8, quantized
from dialkpg.networks.building import build_network
from dialkpg.networks.config import Dropout, Shape
from dialkpg.networks.msam import MsamConfig
from dialkpg.networks.packing import Packing
from dialkpg.search import SearchOptions
from dialkpg.search.beam import beam_search
from dialkpg.search.parallel import map_batches
from dialkpg.tokenization.vocabulary import EOS, PAD, Vocabulary
from tests.commands import ROOT, process
from tests.synthetic import padded

CPU = torch.device("cpu")
SHAPE = Shape(width=256, layers=2, heads=4, inner_width=320, positions=128)
needs_vnni = pytest.mark.skipif(not has_fast_int8(), reason="the processor has no VNNI")
seeds = st.integers(0, 99)
lengths = st.lists(st.sampled_from([1, 3, 63, 64, 65, 130]), min_size=1, max_size=3)


@needs_vnni
@given(seeds, st.sampled_from([1, 5, 6, 700]), st.sampled_from([1, 64, 100]), st.booleans())
def test_a_product_is_the_exact_one_but_for_rounding(seed, rows, outputs, gelu):
    torch.manual_seed(seed)
    weight, bias = torch.randn(outputs, 640) / 25, torch.randn(outputs)
    x = torch.randn(rows, 640) + 3 * (seed % 2)
    x[0], weight[0] = seed % 3, weight[0] * (seed % 5)  # rows without a range
    exact, matrix = F.linear(x, weight, bias), Int8Matrix(weight, bias)
    assert_close(matrix(x, gelu), F.gelu(exact) if gelu else exact, atol=0.4, rtol=0.02)
    assert torch.equal(matrix(x, gelu)[-1:], matrix(x[-1:], gelu))


@needs_vnni
def test_a_product_of_whole_bytes_is_exact():
    torch.manual_seed(0)
    weight, x = torch.randint(-127, 128, (70, 128)).float(), torch.randint(256, (9, 128)).float()
    weight[:, 0], x[:, 0], x[:, 1] = 127, 0, 255
    flips = hadamard(8).ravel()
    back = torch.block_diag(*[torch.tensor(hadamard(64) * flips) / 64] * 2)  # undoes the rotation
    assert torch.equal(Int8Matrix(weight @ back, None)(x @ back, False), x @ weight.T / 64)


@needs_vnni
def test_a_huge_column_leaves_the_others_their_precision():
    torch.manual_seed(0)
    weight, x = torch.randn(64, 128), torch.randn(50, 128)
    weight[:, 7] *= 30
    x[:, 7] = 0
    exact = x @ weight.T
    assert (Int8Matrix(weight, None)(x, False) - exact).std() < 0.03 * exact.std()  # else 0.07


@given(seeds, st.sampled_from([(1, 64), (2, 3, 192)]), st.sampled_from([0, 1, 100]))
def test_a_residual_and_its_norm(seed, shape, spread):
    torch.manual_seed(seed)
    update, x = torch.randn(2, *shape) * spread + seed % 2
    norm = torch.nn.LayerNorm(shape[-1]).requires_grad_(False)
    norm.weight.normal_(), norm.bias.normal_()
    assert_close(add_and_norm(update.clone(), x, norm), norm(update + x), atol=1e-4, rtol=1e-4)


@given(seeds, lengths, st.sampled_from([2, 4, 8]))
def test_self_attention(seed, lengths, heads):
    torch.manual_seed(seed)
    packing = Packing(torch.tensor(lengths))
    projected = torch.randn(sum(lengths), 3 * 128).bfloat16().float()
    query, *rest = packing.pad(projected).chunk(3, -1)
    exact = attention(query, *(split_heads(x, heads) for x in rest), packing.mask[:, None])
    found = attend_within(projected, packing.lengths, heads)
    assert_close(found, packing.unpad(exact), atol=1e-4, rtol=1e-4)


@settings(max_examples=20)
@given(seeds, lengths, st.integers(1, 5))
def test_both_caches_attend_alike_as_beams_and_examples_change(seed, lengths, beam):
    torch.manual_seed(seed)
    packing, examples = Packing(torch.tensor(lengths)), len(lengths)
    source = torch.randn(2, sum(lengths), 128).bfloat16().float()
    indexed = IndexedKVCache([tuple(source)], packing.lengths, 2)
    masked = KVCache([tuple(source)], packing, 2)
    for step in range(70):
        live = beam if step else 1
        projected = torch.randn(examples, live, 3 * 128).bfloat16().float()
        query = torch.randn(examples, live, 128)
        parents = torch.randint(live, (examples, beam))
        kept = torch.randint(examples, (examples + 1 - step % 3 or 1,))
        found = []
        for cache in (indexed, masked):
            cache.advance()
            found.append([cache.attend_past(0, projected), cache.attend_source(0, query)])
            cache.reorder(parents)
            if step % 20 == 10:
                cache.select(kept)
        examples = len(kept) if step % 20 == 10 else examples
        assert_close(*found, atol=1e-4, rtol=1e-4)


@given(seeds, st.sampled_from([9, 64, 200]), st.integers(1, 8))
def test_ranking(seed, size, count):
    torch.manual_seed(seed)
    logits = (20 * torch.randn(2, 3, 256))[..., :size]
    assert_close(ranking.logsumexp(logits), logits.logsumexp(-1, True), atol=1e-4, rtol=1e-5)
    assert_close(ranking.topk(logits, count), tuple(logits.topk(count)))


def wide_network():
    torch.manual_seed(0)
    network = build_network(MsamConfig(Vocabulary(90), SHAPE, Dropout(), salience="linear"))
    sources = [[90, 91, *torch.randint(4, 90, (n,)).tolist(), EOS] for n in (3, 70, 20, 550)]
    return network.eval(), sources


def best(network, sources):
    source = padded(*sources)
    options = SearchOptions(max_len_b=20, no_repeat_ngram_size=2)
    found = beam_search(network, network.encode(source), (source != PAD).sum(1), options)
    return [(first.tokens.tolist(), first.token_scores.tolist()) for first, *_ in found]


@needs_vnni
def test_int8_search_scores_are_near_the_exact_forced_scores():
    network, sources = wide_network()
    with torch.no_grad():
        found = best(in_int8 := quantized(network), sources)
    assert in_int8.backend is INT8
    for source, (tokens, scores) in zip(sources, found, strict=True):
        states, _ = network.decode(padded([EOS, *tokens[:-1]]), network.encode(padded(source)))
        exact = network.logits(states).log_softmax(-1)[range(len(tokens)), tokens]
        assert scores == pytest.approx(exact.tolist(), abs=0.05)


@pytest.mark.parametrize("precision", ["fp32", pytest.param("auto", marks=needs_vnni)])
def test_threads_find_what_each_source_gets_alone(precision):
    network, sources = wide_network()
    network = quantized(network) if precision == "auto" else network
    torch.set_num_threads(3)
    try:
        with torch.no_grad():
            found = map_batches(lambda b: best(network, [sources[i] for i in b]), [5, 9, 0, 7], CPU)
            alone = {i: best(network, [sources[i]])[0] for i in (0, 1, 3)}
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(1)
    assert {i: tokens for i, (tokens, _) in found.items()} == {i: t for i, (t, _) in alone.items()}
    assert found == alone or precision == "fp32"  # whose last bits depend on the batch's size


@pytest.mark.parametrize("features", ["+avx2", "+avx2,+fma,+avxvnni"])
def test_other_processors_get_right_results(features, tmp_path):
    """Without VNNI the search stays in torch. With its 256-bit form, the kernels run on that."""
    if "vnni" in features and "avx_vnni" not in process("lscpu").stdout:
        pytest.skip("the processor has no AVX-VNNI")
    code = (
        "from tests.test_kernels import *; print(has_fast_int8());"
        "has_fast_int8() and test_a_product_of_whole_bytes_is_exact()"
    )
    variables = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": features}
    settings = [f"{name}={value}" for name, value in variables.items()]
    done = process(
        "env", *settings, f"NUMBA_CACHE_DIR={tmp_path}", sys.executable, "-c", code, cwd=ROOT
    )
    assert (done.returncode, done.stdout) == (0, f"{'vnni' in features}{os.linesep}"), done.stderr
