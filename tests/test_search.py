import itertools
from dataclasses import replace
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from fairseq.ngram_repeat_block import NGramRepeatBlock
from fairseq.sequence_generator import SequenceGenerator
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from dialkpg import InputError
from dialkpg.networks.msam import MsamConfig
from dialkpg.search import POINTS_SEARCH, SearchOptions
from dialkpg.search.beam import Endings, beam_search
from dialkpg.tokenization.vocabulary import EOS, PAD
from fairseq_plugins.compat.generator import StockGenerator
from fairseq_plugins.models.msam import MsamTiny
from tests.synthetic import VOCABULARY, network, padded, session

POINT = VOCABULARY.marker("point")
DICTIONARY = Dictionary()
for n in range(len(VOCABULARY) - len(DICTIONARY)):
    DICTIONARY.add_symbol(str(n))

sources = st.lists(st.lists(st.integers(4, 29), max_size=9).map(session), min_size=1, max_size=4)
options = st.builds(
    SearchOptions,
    beam=st.integers(1, 5),
    min_len=st.integers(0, 4),
    max_len_b=st.sampled_from([4, 12, 40]),
    lenpen=st.sampled_from([0.0, 1.0, 2.0]),
    no_repeat_ngram_size=st.sampled_from([0, 2, 3]),
    no_early_stop=st.booleans(),
    repeat_points=st.booleans(),
)


def searcher(seed):
    """A random network in which hypotheses end at various steps."""
    model = network(MsamConfig, seed)
    with torch.no_grad():
        ending = model.embedding.weight[EOS]
        model.decoder.layers[-1].feed_forward.norm.bias += (seed % 3) * ending / ending.norm() ** 2
    return model


def search(model, source, options):
    return beam_search(model, model.encode(source), (source != PAD).sum(1), options)


def assert_same(ours, theirs):
    assert [h.tokens.tolist() for h in ours] == [h["tokens"].tolist() for h in theirs]
    assert [h.score for h in ours] == pytest.approx([float(h["score"]) for h in theirs], abs=1e-3)


@given(st.integers(0, 99), sources, options)
def test_our_search_returns_the_stock_generators_hypotheses(seed, sources, options):
    model, source = searcher(seed), padded(*sources)
    separator = None if options.repeat_points else POINT
    mended = partial(StockGenerator, no_early_stop=options.no_early_stop, separator=separator)
    stock = (mended if options.no_early_stop or separator else SequenceGenerator)(
        [MsamTiny(model, DICTIONARY)],
        DICTIONARY,
        beam_size=options.beam,
        min_len=options.min_len,
        max_len_b=options.max_len_b,
        len_penalty=options.lenpen,
        no_repeat_ngram_size=options.no_repeat_ngram_size,
    )
    if isinstance(blocker := stock.repeat_ngram_blocker, NGramRepeatBlock):
        # fairseq's blocker works once its buffer's padding is cut off
        blocker.register_forward_pre_hook(lambda _, a: (a[0][:, : a[-1] + 1], *a[1:]))
    inputs = {"src_tokens": source, "src_lengths": (source != PAD).sum(1)}
    expected = stock.generate([], {"net_input": inputs})
    for ours, theirs in zip(search(model, source, options), expected, strict=True):
        assert_same(ours, theirs)


@settings(max_examples=30)
@given(st.integers(0, 99), sources, options)
def test_output_does_not_depend_on_batch_mates(seed, sources, options):
    model, options = searcher(seed), replace(options, max_len_a=0.5, max_len_b=4)
    for source, together in zip(sources, search(model, padded(*sources), options), strict=True):
        [alone] = search(model, padded(source), options)
        assert_same(together, list(map(vars, alone)))


def test_search_scores_equal_forced_scores_up_to_the_last_position():
    model, source = searcher(0), padded(session([5, 6, 7]))
    [found] = search(model, source, SearchOptions(min_len=62, max_len_b=500))
    assert [len(hypothesis.tokens) for hypothesis in found] == [63] * 4
    for hypothesis in found:
        states, _ = model.decode(hypothesis.tokens.roll(1)[None], model.encode(source))
        forced = model.logits(states).log_softmax(1).gather(1, hypothesis.tokens[:, None])[:, 0]
        assert_close(hypothesis.token_scores, forced, atol=1e-3, rtol=0)


def test_a_network_that_loops_stops_at_its_first_repeat(monkeypatch):
    model, loop = searcher(0), itertools.cycle([5, 6, POINT, 7, POINT])

    def logits(states):
        return 20.0 * F.one_hot(torch.tensor(next(loop)), len(VOCABULARY)).expand(
            *states.shape[:-1], -1
        )

    monkeypatch.setattr(model, "logits", logits)
    [[best, *_]] = search(model, padded(session([5])), POINTS_SEARCH)
    assert best.tokens.tolist() == [5, 6, POINT, 7, POINT, 5, 6, EOS]


@pytest.mark.parametrize(
    ("reserved", "admitted"), [(False, [1, 1, 1, 0, 0, 0]), (True, [1, 1, 0, 0, 1, 0])]
)
def test_the_last_place_waits_for_the_leading_hypothesis(reserved, admitted):
    endings = Endings(3, reserved)
    assert [endings.admit(leads=n == 4) for n in range(6)] == admitted


def test_impossible_lengths_are_refused():
    with pytest.raises(InputError, match="--min-len 9 is over the maximum length, 5"):
        search(searcher(0), padded(session([5])), SearchOptions(min_len=9, max_len_b=5))
