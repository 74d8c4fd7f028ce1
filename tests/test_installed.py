"""The package as users get it: from a wheel, outside the checkout."""

import os
import shutil
import sys
import zipfile

import pytest

from tests.commands import ROOT, process

PACKAGES = ("dialkpg", "fairseq_plugins")
SHIPPED = ("points", "summary", "opendial", "checker", "tagger")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, since setuptools packs whatever an earlier build left in `build/`."""
    source, out = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheel")
    for name in (*PACKAGES, *(f"checkpoints/{model}" for model in SHIPPED)):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    process(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", out, source, check=True)
    [file] = out.iterdir()
    return file


def test_the_wheel_holds_every_module_and_every_model(wheel):
    sizes = {entry.filename: entry.file_size for entry in zipfile.ZipFile(wheel).infolist()}
    modules = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    assert {str(file.relative_to(ROOT)) for file in modules} <= set(sizes)
    for model in SHIPPED:
        own = {name: size for name, size in sizes.items() if f"/trained/{model}/" in name}
        assert len(own) == len(list((ROOT / "checkpoints" / model).iterdir()))
        assert sum(own.values()) <= 15_000_000


def test_the_installed_wheel_runs_both_models_and_fairseq(wheel, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, wheel]
    process(*pip, check=True)
    path = os.pathsep.join([str(tmp_path / "bin"), os.path.dirname(sys.executable), os.defpath])
    done = process(
        "env", f"PATH={path}", f"PYTHONPATH={tmp_path}", ROOT / "scripts/check_install.sh"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(f"The installation at {tmp_path.resolve()} works.\n")
