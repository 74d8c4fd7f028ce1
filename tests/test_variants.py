"""The variant of docs/architecture.md, as a user's own plugin folder."""

import re
import sys

from tests.commands import ROOT, lines, process, refusal, run
from tests.synthetic import EXAMPLES


def test_a_users_variant_trains_saves_and_loads(points_data, tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").write_text(re.search(r"```py\n(.*?)```", page, re.S)[1])
    common = [points_data, "--user-dir", "mine", "--task", "dialkpg", "--max-tokens", 1000]
    training = ["--arch", "scaled_tiny", "--criterion", "msam", "--optimizer", "adam", "--lr", 0.01]
    model = tmp_path / "checkpoints" / "checkpoint_last.pt"
    load = (
        "import sys, dialkpg, mine; from dialkpg.serialization.exports import *; "
        "export([Path(sys.argv[1])], Path('out'), False, False); "
        "network = load_model('out')[1]; print(type(network).__name__, network.config.key_scale)"
    )
    printed = []
    for command in (
        ["fairseq-train", *common, *training, "--max-update", 2, "--key-scale", 3],
        ["fairseq-generate", *common, "--path", model, "--max-len-b", 5],
        [sys.executable, "-c", load, model],
    ):
        done = process(*command, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        printed.append(done.stdout)
    assert (len(lines(printed[1], "D")), printed[2]) == (3, "Scaled 3.0\n")
    command = ["dialkpg", "points", EXAMPLES / "support.csv", "--model", model]
    assert "needs the class ScaledConfig" in refusal(run, *command)
