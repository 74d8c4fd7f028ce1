from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from dialkpg.networks.bart import pack
from dialkpg.networks.msam import SALIENCE_MODES, Allocation, MsamConfig, running_positions
from dialkpg.networks.packing import Packing
from dialkpg.tokenization.vocabulary import EOS
from fairseq_plugins.criterions.msam import MsamCriterion, MsamLossOptions
from fairseq_plugins.models.msam import MsamTiny
from tests.synthetic import SESSION, UTTERANCE, network, padded, session, targets

FIRST, SECOND = session([5, 6], [7]), session([8, 9, 10])
SOURCE = padded(FIRST + SECOND, SECOND)
PREVIOUS, TARGET = targets([5, 7, 8], [9])
LABELS = {
    "token": torch.arange(len(FIRST) + 2 * len(SECOND)) % 2,
    "utterance": torch.tensor([0, 2, 1, 2]),
    "session": torch.tensor([2, 0, 1]),
}


@pytest.mark.parametrize("mode", [mode for mode in SALIENCE_MODES if mode != "none"])
def test_salience_changes_the_keys_and_not_the_values(mode):
    salient, plain = network(MsamConfig, salience=mode), network(MsamConfig, salience="none")
    plain.load_state_dict(salient.state_dict(), strict=False)
    memory, states = salient.encode(SOURCE), plain.encode(SOURCE).values
    assert torch.equal(memory.values, states)
    assert not torch.allclose(memory.keys, states, atol=0.01)
    ours, theirs = salient.decoder.sources(memory), plain.decoder.sources(plain.encode(SOURCE))
    for (key, value), (plain_key, plain_value) in zip(ours, theirs, strict=True):
        assert torch.equal(value, plain_value)
        assert not torch.allclose(key, plain_key, atol=0.01)


@pytest.mark.parametrize(("encoding", "independent"), [("separate", True), ("joint", False)])
def test_a_sessions_encoding_depends_on_no_other_session(encoding, independent):
    values = network(MsamConfig, session_encoding=encoding).encode(SOURCE).values
    _, after_another, alone = values.split([len(FIRST), len(SECOND), len(SECOND)])
    assert torch.allclose(after_another, alone, atol=1e-5) == independent


def test_ordered_sessions_see_their_place_and_no_other_sessions_words():
    model, other = network(MsamConfig, session_encoding="ordered"), session([11, 12], [13])
    second, after_other = (
        model.encode(padded(first + SECOND)).values[len(FIRST) :] for first in (FIRST, other)
    )
    assert_close(second, after_other)
    assert not torch.allclose(second, model.encode(padded(SECOND)).values, atol=0.01)


def test_running_positions_start_over_with_an_example_and_at_the_limit():
    windows, examples = Packing(torch.tensor([2, 3, 2, 1, 2])), Packing(torch.tensor([8, 2]))
    assert running_positions(windows, examples, 6).tolist() == [0, 1, 2, 3, 4, 0, 1, 2, 0, 1]


def test_each_token_gets_the_embedding_of_its_own_utterance():
    model = network(MsamConfig, salience="utterance", salience_feed="gold").train()
    memory = model.encode(padded(FIRST + SECOND), {"utterance": torch.tensor([0, 2, 1])})
    rows = [*model.levels["utterance"].table, torch.zeros(16)]
    owners = [3, 0, 0, 0, 0, 2, 2, 2, 3, 3, 1, 1, 1, 1, 1, 3]
    assert_close(memory.keys - memory.values, torch.stack([rows[i] for i in owners]))


def test_the_regrouped_gate_is_equations_9_and_10():
    model, h = network(MsamConfig), torch.randn(7, 16)
    tables = [level.table for level in model.levels.values()]
    allocations = [Allocation(torch.rand(7, len(table)), table) for table in tables]
    experts = [allocation.weights @ allocation.table for allocation in allocations]
    matched = [
        torch.relu(torch.cat([h, d, h - d, h * d], 1) @ match.weight.T)
        for d, match in zip(experts, model.gate.matches, strict=True)
    ]
    gate = torch.softmax(torch.cat(matched, 1) @ model.gate.weigh.weight.T, 1)
    assert_close(model.mixture(h, allocations), sum(gate[:, [i]] * experts[i] for i in range(3)))


@pytest.mark.parametrize(
    ("feed", "training", "reads_labels"),
    [("gold", True, True), ("gold", False, False), ("predicted", True, False)],
)
def test_gold_labels_reach_the_decoder_only_in_training_with_the_gold_feed(
    feed, training, reads_labels
):
    model = network(MsamConfig, salience_feed=feed).train(training)
    other = {level: torch.zeros_like(labels) for level, labels in LABELS.items()}
    first, second = (model(SOURCE, PREVIOUS, TARGET, labels)["nll"] for labels in (LABELS, other))
    assert torch.equal(first, second) != reads_labels


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_four_loss_terms_match_a_hand_computation(smoothing):
    model = network(MsamConfig)
    expected = dict.fromkeys(["generation", *LABELS], 0.0)
    labels = {level: iter(values.tolist()) for level, values in LABELS.items()}
    for source, words in ((FIRST + SECOND, [5, 7, 8]), (SECOND, [9])):  # one at a time, unpadded
        memory = model.encode(padded(source))
        scores = model.logits(model.decode(padded([EOS, *words]), memory)[0]).log_softmax(1)
        each = [
            -(1 - smoothing) * row[word] - smoothing * row.mean()
            for row, word in zip(scores, [*words, EOS], strict=True)
        ]
        expected["generation"] += sum(each) / len(each)
        for level, marker in (("token", None), ("utterance", UTTERANCE), ("session", SESSION)):
            head = model.levels[level].head.weight
            each = [
                -(head @ state).softmax(0)[next(labels[level])].log()
                for state, token in zip(memory.values, source, strict=True)
                if marker in (None, token)
            ]
            expected[level] += sum(each) / len(each)

    inputs = {"src_tokens": SOURCE, "src_lengths": torch.ones(2), "prev_output_tokens": PREVIOUS}
    sample = {"net_input": inputs, "target": TARGET, "ntokens": 6, "nsentences": 2}
    sample |= {f"{level}_salience": values for level, values in LABELS.items()}
    criterion = MsamCriterion(SimpleNamespace(), MsamLossOptions(label_smoothing=smoothing))
    loss, sample_size, log = criterion(MsamTiny(model, None), sample)

    assert_close({name: log[f"{name}_loss"] for name in expected}, expected)
    weights = {"generation": 1.0, "token": 0.5, "utterance": 1.0, "session": 0.5}
    assert_close(loss, sum(weights[name] * value for name, value in expected.items()))
    assert sample_size == 2


utterances = st.lists(st.integers(0, 30).map(lambda n: [5] * n), max_size=5)


@given(st.lists(utterances, min_size=1, max_size=3))
def test_windows_hold_every_token_and_begin_at_utterances(sessions):
    tokens, _ = pack(padded([token for turns in sessions for token in session(*turns)]))
    windows = network(MsamConfig).windows(tokens, tokens == SESSION, limit=24)
    assert windows.lengths.sum() == len(tokens)
    assert 0 < windows.lengths.min() <= windows.lengths.max() <= 24
    assert (windows.positions[tokens == SESSION] == 0).all()
    if all(len(words) <= 20 for turns in sessions for words in turns):
        assert set(tokens[windows.positions == 0].tolist()) <= {SESSION, UTTERANCE}


def head_inputs(model, level, source):
    seen = []
    with model.levels[level].head.register_forward_pre_hook(lambda _, args: seen.append(args[0])):
        states = model.encode(source).values
    return seen[0], states


def test_a_head_reads_its_units_marker_or_the_mean_of_its_tokens():
    read, states = head_inputs(
        network(MsamConfig, unit_states="marker"), "utterance", padded(FIRST)
    )
    assert_close(read, states[[1, 5]])
    read, states = head_inputs(
        network(MsamConfig, unit_states="pooled"), "utterance", padded(FIRST)
    )
    assert_close(read, torch.stack([states[1:5].mean(0), states[5:8].mean(0)]))


@pytest.mark.parametrize(("states", "sees_others"), [("pooled", True), ("marker", False)])
def test_the_session_head_sees_its_own_topics_sessions_only_when_pooled(states, sees_others):
    model = network(MsamConfig, unit_states=states, session_encoding="separate")
    _, beside_another, in_a_batch = head_inputs(model, "session", SOURCE)[0]
    [alone] = head_inputs(model, "session", padded(SECOND))[0]
    assert_close(in_a_batch, alone, atol=1e-4, rtol=1e-4)
    assert torch.allclose(beside_another, alone, atol=1e-3) != sees_others
