"""`dialkpg install-fairseq`, short of the build itself, which `make setup` and CI run."""

import pytest

from dialkpg import InputError
from dialkpg.installer import build
from dialkpg.installer.edits import Edit
from tests.commands import USER_DIR, process, refusal, run


@pytest.fixture
def pip_calls(monkeypatch):
    calls = []
    monkeypatch.setattr(build, "_pip", lambda *args: calls.append(args))
    return calls


def test_a_working_fairseq_is_left_alone(pip_calls, capsys):
    run("dialkpg", "install-fairseq")
    assert (pip_calls, "nothing to do" in capsys.readouterr().err) == ([], True)


def test_a_missing_compiler_is_named_before_anything_is_downloaded(pip_calls, monkeypatch):
    monkeypatch.setattr(build, "fairseq_works", lambda: False)
    monkeypatch.setenv("CXX", "absent-compiler -O2")
    assert "C++ compiler, and 'absent-compiler' was" in refusal(run, "dialkpg", "install-fairseq")
    assert pip_calls == []


def test_an_archive_with_another_hash_is_refused_before_its_code_runs(tmp_path, monkeypatch, capfd):
    (tmp_path / f"fairseq-{build.VERSION}.tar.gz").write_bytes(b"not the release")
    monkeypatch.setattr(build, "fairseq_works", lambda: False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(InputError, match="pip could not download"):
        build.install_fairseq()
    assert "DO NOT MATCH THE HASHES" in capfd.readouterr().err


@pytest.mark.parametrize("text", ["b = 1\n", "a = 1\na = 2\n"])
def test_an_edit_that_does_not_apply_exactly_fails_and_changes_nothing(tmp_path, text):
    (tmp_path / "f.py").write_text(text)
    with pytest.raises(InputError, match=r"f\.py: an edit \(why\) matches [02] places, not 1"):
        Edit("f.py", "^a", "c").apply(tmp_path, "why")
    assert (tmp_path / "f.py").read_text() == text


def test_fairseqs_commands_print_no_warnings(points_data, tmp_path):
    common = [points_data, "--user-dir", USER_DIR, "--task", "dialkpg", "--max-tokens", 1000]
    training = ["--arch", "msam_tiny", "--criterion", "msam", "--optimizer", "adam", "--lr", 0.01]
    model = ["--path", "checkpoints/checkpoint_last.pt"]
    for command, flags in (
        ("train", [*training, "--max-update", 2]),
        ("generate", [*model, "--max-len-b", 5]),
        ("validate", model),
    ):
        done = process(f"fairseq-{command}", *common, *flags, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert "Warning" not in done.stdout + done.stderr
