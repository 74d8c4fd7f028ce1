from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from torch.testing import assert_close

from dialkpg.networks.tidsum import Tidsum, TidsumConfig
from dialkpg.tokenization.vocabulary import EOS, PAD
from fairseq_plugins.criterions.tidsum import TidsumCriterion, TidsumLossOptions
from fairseq_plugins.models.tidsum import TidsumTiny
from tests.synthetic import dialogue, network, padded, targets

SOURCES = [dialogue([5, 6, 7], [8, 9]), dialogue([10])]
WORDS = [[5], [10, 11, 12]]
LATENT = torch.randn(2, 8, generator=torch.Generator().manual_seed(0))
DISTRIBUTION = torch.tensor([[0.7, 0.2, 0.1], [0.0, 0.5, 0.5]])


def test_the_prompt_is_the_first_input_and_changes_every_state():
    model, source = network(TidsumConfig, topics=3), padded(SOURCES[0])
    inputs = []
    model.encoder.register_forward_pre_hook(lambda _, args: inputs.append(args[0]))
    first, second = (model.encode(source, latent[None]).values for latent in LATENT)
    assert torch.equal(inputs[0][0], torch.cat([LATENT[0], LATENT[0]]))
    assert torch.equal(inputs[0][1:], model.embedding(source[0]))
    assert ((first - second).abs().amax(1) > 1e-3).all()


def test_without_the_prompt_topics_do_not_reach_the_encoder():
    model, source = network(TidsumConfig, topics=3, prompt=False), padded(SOURCES[0])
    assert torch.equal(*(model.encode(source, latent[None]).values for latent in LATENT))


@pytest.mark.parametrize("reduction", ["sum", "mean"])
def test_the_loss_matches_a_hand_computation(reduction):
    model, expected = network(TidsumConfig, topics=3), 0
    for source, words, latent, wanted in zip(SOURCES, WORDS, LATENT, DISTRIBUTION, strict=True):
        states, _ = model.decode(padded([EOS, *words]), model.encode(padded(source), latent[None]))
        each = -model.logits(states).softmax(1)[range(len(states)), [*words, EOS]].log()
        topic = -(wanted * model.extractor(states.mean(0)).softmax(0).log()).sum()
        expected += (each.sum() if reduction == "sum" else each.mean()) + 0.75 * topic

    previous, target = targets(*WORDS)
    inputs = {"src_tokens": padded(*SOURCES), "src_lengths": torch.ones(2)}
    inputs |= {"prev_output_tokens": previous, "topic_latent": LATENT}
    sample = {"net_input": inputs, "target": target, "topic_distribution": DISTRIBUTION}
    criterion = TidsumCriterion(SimpleNamespace(), TidsumLossOptions(generation_loss=reduction))
    loss, size, _ = criterion(TidsumTiny(model, None), sample | {"ntokens": 6, "nsentences": 2})
    assert_close(loss, expected)
    assert size == 2


@pytest.mark.parametrize("single_stage", [False, True])
def test_padding_and_batch_mates_change_nothing(single_stage):
    model = network(TidsumConfig, topics=3, single_stage=single_stage)
    source = torch.nn.functional.pad(padded(*SOURCES), (0, 5), value=PAD)
    together = model(source, *targets(*WORDS), LATENT, DISTRIBUTION)
    for i in range(2):
        alone = model(padded(SOURCES[i]), *targets(WORDS[i]), LATENT[[i]], DISTRIBUTION[[i]])
        for term in ("generation", "topic"):
            assert_close(together[term][i], alone[term][0], atol=1e-4, rtol=1e-5)


def test_a_long_dialogue_is_read_whole_with_the_prompt_in_every_window():
    model = network(TidsumConfig, topics=3, positions=16)
    long = dialogue(*[[5, 6, 7, 8, 9]] * 7)
    memory = model.encode(padded(long, SOURCES[1]), LATENT)
    assert memory.packing.lengths.tolist() == [len(long) + 4, len(SOURCES[1]) + 1]
    first, second = (
        model.start(model.encode(padded([*long[:-2], last, EOS]), LATENT[:1]))[1]
        for last in (9, 20)
    )
    assert not torch.allclose(first, second, atol=1e-4)


def test_the_prompt_can_stand_after_the_first_token_of_each_window():
    model = network(TidsumConfig, topics=3, positions=16, prompt_place="second")
    source, inputs = padded(dialogue(*[[5, 6, 7, 8, 9]] * 3)), []
    model.encoder.register_forward_pre_hook(lambda _, args: inputs.extend(args))
    model.encode(source, LATENT[:1])
    embedded, windows = inputs
    is_prompt = windows.positions == 1
    assert torch.equal(embedded[is_prompt], LATENT[0].repeat(2, 2))
    assert torch.equal(embedded[~is_prompt], model.embedding(source[0]))


def test_the_projection_starts_as_no_change_and_is_learned_as_a_new_parameter():
    plain = network(TidsumConfig, topics=3)
    model = Tidsum(replace(plain.config, prompt_projection="linear"))
    assert torch.equal(model.prompt(LATENT), plain.prompt(LATENT))
    model(padded(*SOURCES), *targets(*WORDS), LATENT, DISTRIBUTION)["generation"].sum().backward()
    assert model.prompt_projection.grad.any()
    assert any(parameter is model.prompt_projection for parameter in model.new_parameters())


def test_a_low_temperature_sharpens_the_extractors_target():
    inputs = padded(*SOURCES), *targets(*WORDS), LATENT
    squared = DISTRIBUTION**2 / (DISTRIBUTION**2).sum(1, keepdim=True)
    sharp = network(TidsumConfig, topics=3, topic_temperature=0.5)(*inputs, DISTRIBUTION)
    assert_close(sharp["topic"], network(TidsumConfig, topics=3)(*inputs, squared)["topic"])
