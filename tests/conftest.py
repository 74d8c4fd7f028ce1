import os
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

from dialkpg.networks.sentence_encoder import SentenceEncoder
from tests import commands
from tests.synthetic import EXAMPLES, write_tiny_bart, write_tiny_bert

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
torch.set_num_threads(1)  # the tests' networks are too small to share out


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora."""
    if not os.environ.get("DIALKPG_DATA"):
        pytest.skip("DIALKPG_DATA does not name a folder of corpora")
    return Path(os.environ["DIALKPG_DATA"])


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    return write_tiny_bart(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="session")
def points_data(tmp_path_factory):
    return commands.preprocess("dialkpg", EXAMPLES / "points", tmp_path_factory.mktemp("points"))


@pytest.fixture(scope="session")
def points_model(points_data, tmp_path_factory):
    """Trained just enough for its hypotheses to end, and to differ from each other."""
    return commands.train(points_data, tmp_path_factory.mktemp("msam"), updates=80)


@pytest.fixture(scope="session")
def summary_data(tmp_path_factory, tiny_bert):
    flags = ["--topic-encoder", tiny_bert, "--topics", 3, "--topic-dim", 32]
    folder = tmp_path_factory.mktemp("summaries")
    return commands.preprocess("tidsum", EXAMPLES / "summaries", folder, *flags)


@pytest.fixture(scope="session")
def summary_model(summary_data, tmp_path_factory):
    return commands.train(summary_data, tmp_path_factory.mktemp("tidsum"), updates=80)


@pytest.fixture(scope="session")
def encoder():
    return SentenceEncoder(precision="fp32")
