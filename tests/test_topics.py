import random

import pytest
import torch
from torch.testing import assert_close

from dialkpg.errors import InputError
from dialkpg.networks.bert import Bert
from dialkpg.networks.diagnostics import spread
from dialkpg.networks.packing import Packing
from dialkpg.networks.topclus import Documents, TopClus, TopClusConfig
from dialkpg.networks.topic_words import TopicWords
from dialkpg.topic_model import discovery
from dialkpg.topic_model.discovery import DiscoverySettings, discover
from dialkpg.topic_model.model import TopicModel
from tests.synthetic import THEMES

CPU = torch.device("cpu")


def planted(count):
    rng = random.Random(0)
    themes = rng.choices(range(len(THEMES)), k=count)
    return themes, [" and the ".join(rng.choices(THEMES[k].split(), k=5)) for k in themes]


def test_planted_topics_are_recovered_with_one_encoder_pass(tiny_bert, monkeypatch):
    encoded, fitted = [], []
    forward, fit = Bert.forward, discovery.fit
    monkeypatch.setattr(Bert, "forward", lambda self, w: encoded.extend(w) or forward(self, w))
    monkeypatch.setattr(discovery, "fit", lambda c, s, w: fitted.append(len(s)) or fit(c, s, w))
    themes, texts = planted(600)
    found = discover(
        texts, DiscoverySettings(str(tiny_bert), 3, 16, "attention", True, 5000, 1), CPU
    )

    assert (len(encoded), fitted) == (600, [512])  # only the sample's states are kept
    theme_of = [
        next(n for n, theme in enumerate(THEMES) if set(words) == set(theme.split()))
        for words in found.top_words
    ]
    guesses = [theme_of[k] for k in found.labels.distribution.argmax(1).tolist()]
    assert sum(a == b for a, b in zip(guesses, themes, strict=True)) >= 0.95 * len(themes)
    assert_close(found.labels.latent.norm(dim=1), torch.ones(600))
    assert_close(
        found.model.label(texts[::50], CPU).latent, found.labels.latent[::50], atol=1e-3, rtol=0
    )


def test_the_joint_loss_matches_a_hand_computation():
    torch.manual_seed(0)
    model = TopClus(TopClusConfig(width=6, latent_width=4, topics=3, balance=False))
    states, words = torch.randn(7, 6), torch.randn(5, 6)
    topics = model.topics / model.topics.norm(dim=1, keepdim=True)

    def encode(h):
        z = model.encoder(h)
        z = z / z.norm(dim=-1, keepdim=True)
        return z, (10 * z @ topics.T).softmax(-1)

    z, p = encode(words)
    q = p**2 / p.sum(0)
    q = q / q.sum(1, keepdim=True)
    expected = (model.decoder(z) - words).square().mean() + 0.1 * (q * (q / p).log()).sum(1).mean()
    for body in (states[1:4], states[5:]):  # without each document's [CLS]
        _, p = encode(model.attention(body)[:, 0].softmax(0) @ body)
        expected += (p @ model.decoder(topics) - body.mean(0)).square().mean() / 2

    documents = Documents(states, Packing(torch.tensor([4, 3])))
    assert_close(model.loss(documents, model.document_latent(documents), words), expected)


@pytest.mark.parametrize("pooling", ["attention", "cls"])
def test_a_batch_with_no_topic_word_gives_finite_gradients(pooling):
    model = TopClus(TopClusConfig(6, 4, 3, pooling))
    documents = Documents(torch.randn(5, 6), Packing(torch.tensor([2, 3])))
    model.loss(documents, model.document_latent(documents), torch.empty(0, 6)).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_cls_pooling_reads_the_first_state():
    model, states = TopClus(TopClusConfig(6, 4, 3, "cls")), torch.randn(5, 6)
    latent = model.document_latent(Documents(states, Packing(torch.tensor([2, 3]))))
    assert_close(latent, model.latent(states[[0, 2]]))


@pytest.mark.parametrize(
    "pieces",
    [
        ["[CLS]", "the", "soup", "noo", "##dles", "42", "ox", "[SEP]"],
        ["<s>", "Ġthe", "Ġsoup", "Ġnoo", "dles", "Ġ42", "ĠAnna", "</s>"],
    ],
)
def test_topic_words_are_whole_content_words(pieces):
    assert TopicWords.from_pieces(pieces).mask(torch.arange(8)).nonzero().flatten().tolist() == [2]


def test_the_encoder_stays_in_bf16_around_the_fp32_fit(tiny_bert, monkeypatch):
    seen, forward = [], Bert.forward

    def watched(*args):
        states = forward(*args)
        seen.append(states[0].dtype)
        return states

    monkeypatch.setattr(Bert, "forward", watched)
    with torch.autocast("cpu", torch.bfloat16):
        settings = DiscoverySettings(str(tiny_bert), 3, 16, "attention", True, 10, 1)
        found = discover(THEMES * 200, settings, CPU)
    assert seen == [torch.bfloat16] * 3
    assert found.labels.latent.dtype == torch.float32


def k_means(texts, encoder):
    return discover(texts, DiscoverySettings(str(encoder), 3, 0, "", False, 5000, 1, "kmeans"), CPU)


def test_k_means_recovers_planted_topics_with_centred_latents(tiny_bert):
    themes, texts = planted(200)
    found = k_means(texts, tiny_bert)
    own_words = [set(theme.split()) for theme in THEMES]
    theme_of = [own_words.index(set(words)) for words in found.top_words]
    guesses = [theme_of[k] for k in found.labels.distribution.argmax(1).tolist()]
    assert sum(a == b for a, b in zip(guesses, themes, strict=True)) >= 0.95 * len(themes)
    assert spread(found.labels.latent) > 0.95
    stored = TopicModel.from_state(found.model.state())
    assert stored.fingerprint == found.model.fingerprint
    assert_close(stored.label(texts[:5], CPU).latent, found.model.label(texts[:5], CPU).latent)


def test_k_means_needs_a_dialogue_for_each_topic(tiny_bert):
    with pytest.raises(InputError, match="found 2"):
        k_means(THEMES[:2] * 5, tiny_bert)
