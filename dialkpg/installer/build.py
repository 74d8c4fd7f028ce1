"""Downloading, building and installing fairseq with this environment's own pip."""

import logging
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

from dialkpg.errors import InputError
from dialkpg.installer.edits import apply_edits

logger = logging.getLogger(__name__)

VERSION = "0.12.2"
SHA256 = "34f1b18426bf3844714534162f065ab733e049597476daa35fffb4d06a92b524"


def fairseq_works() -> bool:
    """Whether its training command can be imported, in a process of its own."""
    command = [sys.executable, "-P", "-c", "import fairseq_cli.train"]
    return subprocess.run(command, capture_output=True).returncode == 0


def _require_compiler() -> None:
    """On Windows none is named: setuptools looks for Microsoft's, and says if it is absent."""
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "")
    if compiler and not shutil.which(compiler[0]):
        raise InputError(
            f"building fairseq needs a C++ compiler, and '{compiler[0]}' was not found; install "
            "one (Debian: apt install g++; macOS: xcode-select --install), or name yours in CXX"
        )


def _pip(command: str, *args: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", "pip", command, "--quiet", *args]).returncode:
        raise InputError(f"pip could not {command} fairseq; its own message is above")


def _download(folder: Path) -> Path:
    """The unpacked release. pip checks the hash before it runs any of the archive's code."""
    requirements = folder / "requirements.txt"
    requirements.write_text(f"fairseq=={VERSION} --hash=sha256:{SHA256}\n")
    _pip("download", "--no-deps", "--no-binary", "fairseq", "--dest", folder, "-r", requirements)
    with tarfile.open(folder / f"fairseq-{VERSION}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / f"fairseq-{VERSION}"


def install_fairseq() -> None:
    """Does nothing where a fairseq works already.

    pip builds in isolation, and so without torch. That leaves out fairseq's torch extensions, whose
    sources the release lacks, and the result runs under any version of torch.
    """
    if fairseq_works():
        logger.info("fairseq is installed and works; nothing to do")
        return
    _require_compiler()
    logger.info("building fairseq %s from its source, which takes about a minute", VERSION)
    with tempfile.TemporaryDirectory() as scratch:
        source = _download(Path(scratch))
        apply_edits(source)
        _pip("install", source)
    if not fairseq_works():
        raise InputError('fairseq was built, but fails: python -c "import fairseq_cli.train"')
    logger.info("installed fairseq %s", VERSION)
