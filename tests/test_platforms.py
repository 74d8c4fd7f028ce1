"""A read-only installation, macOS's bash 3.2, and the package's licence terms."""

import re
import shutil
import sys

import pytest

from tests.commands import ROOT, process

SCRIPTS = sorted([*ROOT.glob("scripts/*.sh"), *ROOT.glob("preprocess/*.sh")])
NEWER_THAN_BASH_3 = re.compile(
    r"wait -[nfp]|\b(mapfile|readarray|coproc|globstar|lastpipe|inherit_errexit|BASHPID)\b"
    r"|(declare|local|typeset) -\w*[Agnlu]|\$\{\w+(\[.\])?(,|\^|@\w\})|\[-\d+\]\}|\[\[ -v "
    r"|;;?&|&>>|\|&|\$EPOCH(SECONDS|REALTIME)"
)
KERNELS = """
from dialkpg.kernels import attention, kv_cache, matmul, norms, ranking, simd

def double(x):
    return 2 * x

double.__code__ = double.__code__.replace(co_filename=simd.__file__)
print(simd.kernel(double)(21))
"""


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    """Files stand where the folders would go, since permissions do not stop root."""
    ignored = shutil.ignore_patterns("__pycache__", "trained")
    package = shutil.copytree(ROOT / "dialkpg", tmp_path / "dialkpg", ignore=ignored)
    for blocked in (package / "kernels" / "__pycache__", home := tmp_path / "home"):
        blocked.touch()
    variables = [f"{name}={home}" for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")]
    done = process("env", *variables, sys.executable, "-c", KERNELS, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("NUMBA_CACHE_DIR")) == ("42\n", 1), done.stderr


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_a_script_keeps_to_bash_3(script):
    code = re.sub(r"(?m)^\s*#.*", "", script.read_text())
    assert not NEWER_THAN_BASH_3.search(code)
    # These are filled before they are read: need ensures a system, and each has an output.
    for array in set(re.findall(r"(\w+)=\(\)", code)) - {"outputs"}:
        assert not re.search(rf'(?<!\+)"\$\{{{array}\[@\]\}}"', code), "empty under set -u"


@pytest.mark.parametrize(
    ("worker", "status"),
    [('touch "$0.$rank"', 0), ("[[ $rank == 0 ]] && exec sleep 300; exit 7", 7)],
)
def test_cpu_workers_are_awaited_and_one_failure_stops_the_rest(tmp_path, worker, status):
    for name in ("common.sh", "train_cpus.sh"):
        (scripts := tmp_path / "scripts").mkdir(exist_ok=True)
        shutil.copy(ROOT / "scripts" / name, scripts)
    (scripts / "train.sh").write_text(f"#!/usr/bin/env bash\nfor rank; do :; done\n{worker}\n")
    (scripts / "train.sh").chmod(0o755)
    done = process(scripts / "train_cpus.sh", 2, "data", "run", 1, timeout=60)
    assert done.returncode == status  # a worker left alive would hold the pipes until the timeout
    assert len(list(scripts.glob("train.sh.*"))) == (0 if status else 2)


def test_the_licence_covers_each_shipped_model(tmp_path):
    code = "import setuptools; setuptools.setup()"
    process(sys.executable, "-c", code, "egg_info", "--egg-base", tmp_path, cwd=ROOT, check=True)
    metadata = (tmp_path / "dialkpg.egg-info" / "PKG-INFO").read_text()
    assert "License-Expression: MIT AND LicenseRef-NonCommercial-Weights\n" in metadata
    for card in ROOT.glob("checkpoints/*/README.md"):
        assert f"License-File: {card.relative_to(ROOT)}\n" in metadata
