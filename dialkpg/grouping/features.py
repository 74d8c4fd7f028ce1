"""A vector for each session: the meaning of its opening, and its rare words.

People say what a chat is about at its start, and then wander. So both halves favour the start.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import dropwhile

import numpy as np
import torch
import torch.nn.functional as F
from sklearn.feature_extraction import DictVectorizer
from sklearn.random_projection import SparseRandomProjection
from torch import Tensor

from dialkpg.networks.sentence_encoder import SentenceEncoder
from dialkpg.records import Session
from dialkpg.text.content import content_stems
from dialkpg.text.sentences import split_sentences
from dialkpg.text.stop_words import COURTESY_WORDS, STOP_WORDS
from dialkpg.text.words import words

_OPENING_WORDS = range(8, 100)  # at least and at most
_FADE = 6  # content words, after which a word counts half
_UNSEEN_SESSIONS = 100  # keeps the words that a few sessions share from looking common
_WORD_DIMENSIONS = 1024
_INTRODUCTION = re.compile(
    r"\b(?i:name is|this is|i am|i'm|hi|hello|dear|contacting|calling|welcome to|with|from)"
    r",?( [A-Z]\w*)+"
)


def _is_courtesy(sentence: str) -> bool:
    """As "Hi Sam, thanks for contacting Acme!" is."""
    rest = words(_INTRODUCTION.sub("", sentence))
    return all(word in STOP_WORDS or word in COURTESY_WORDS for word in rest)


def past_greetings(session: Session) -> Iterator[str]:
    """The turns, from the first sentence that says anything.

    The first knowledge that a session refers to is part of its opening.
    """
    knowledge = [text for turn in session.turns for text in turn.knowledge][:1]
    turns = iter(session.turns)
    for turn in turns:
        if rest := " ".join(dropwhile(_is_courtesy, split_sentences(turn.text))):
            yield " ".join([rest, *knowledge])
            yield from (later.text for later in turns)


def _opening(turns: Sequence[str]) -> str:
    said: list[str] = []
    for turn in turns:
        if len(said) < _OPENING_WORDS.start:
            said += turn.split()
    return " ".join(said[: _OPENING_WORDS.stop])


def _word_weights(turns: Sequence[str]) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float)
    for place, stem in enumerate(content_stems(" ".join(turns))):
        weights[stem] += (_FADE / (_FADE + place)) ** 2
    return weights


def _word_vectors(sessions: Sequence[Sequence[str]]) -> Tensor:
    """TF-IDF, projected at random to a width that dense products can take."""
    weights = DictVectorizer(dtype=np.float32).fit_transform(
        _word_weights(turns) or {"": 0} for turns in sessions
    )
    postings = np.bincount(weights.indices, minlength=weights.shape[1])
    idf = np.log((len(sessions) + _UNSEEN_SESSIONS) / postings.clip(1), dtype=np.float32)
    weights.data = np.sqrt(weights.data) * idf[weights.indices]
    projection = SparseRandomProjection(_WORD_DIMENSIONS, density=1 / 32, random_state=0)
    projection.fit(np.zeros((1, max(weights.shape[1], _WORD_DIMENSIONS)), np.float32))
    matrix = projection.components_[:, : weights.shape[1]].T.toarray()
    return F.normalize(torch.from_numpy(weights @ matrix), dim=1)


def session_vectors(sessions: Sequence[Sequence[str]], encoder: SentenceEncoder) -> Tensor:
    """`[N, D]` of unit length, from each session's turns `past_greetings`."""
    halves = [encoder(list(map(_opening, sessions))), _word_vectors(sessions)]
    return torch.cat(halves, 1).mul_(0.5**0.5)
