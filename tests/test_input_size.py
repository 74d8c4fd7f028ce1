"""Input past the limits is refused early, in little memory."""

import gzip
import os
import sys

import pytest

from dialkpg import InputError
from dialkpg.readers import limits, read_rows
from tests.commands import ROOT, process
from tests.export_writers import WRITERS, zipped

CAPPED = """
import resource, sys
from dialkpg.readers import read_rows
from dialkpg.cli.messages import one_line_errors

resource.setrlimit(resource.RLIMIT_AS, (500_000_000, 500_000_000))
with one_line_errors():
    read_rows(sys.argv[1])
"""


def refusal_in_500_mb(file):
    done = process(sys.executable, "-c", CAPPED, file, cwd=ROOT)
    file.unlink()
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
class TestUnderACap:
    def test_two_million_rows_are_refused_at_the_first_turn_too_many(self, tmp_path):
        (file := tmp_path / "a.csv").write_text("speaker,text\n" + "Al,Hi\nBo,Ho\n" * 1_000_000)
        assert "line 100002: a conversation of 100,001 turns" in refusal_in_500_mb(file)

    def test_a_file_is_refused_by_its_size(self, tmp_path):
        (file := tmp_path / "a.csv").touch()
        os.truncate(file, 1_100_000_000)
        assert "a.csv: over 1,000,000,000 bytes" in refusal_in_500_mb(file)

    def test_gzip_is_refused_before_it_is_kept(self, tmp_path):
        (file := tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a" * 10_000_000) * 110)
        assert "a.csv.gz: expands to over 1,000,000,000 bytes" in refusal_in_500_mb(file)


CHAT = [("Al", "word " * 1000), ("Bo", "more " * 1000)] * 20


@pytest.mark.parametrize(
    "write",
    [
        lambda: WRITERS["Slack"](CHAT),
        lambda: WRITERS["Parquet"](CHAT),
        lambda: WRITERS["xlsx"]([(name, f"{n} {text}") for n, (name, text) in enumerate(CHAT)]),
        lambda: zipped({f"{n}.txt.gz": gzip.compress(b"Al: Hi\n" * 9000) for n in (1, 2)}),
    ],
    ids=["zip", "parquet", "xlsx", "gzip in a zip"],
)
def test_what_expands_past_the_limit_is_refused(tmp_path, monkeypatch, write):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    (tmp_path / "chats").write_bytes(write())
    with pytest.raises(InputError, match="chats: expands to over 100,000 bytes"):
        read_rows(tmp_path / "chats")


def test_a_long_table_of_short_conversations_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CONVERSATION_TURNS", 4)
    (tmp_path / "a.csv").write_text(
        "id,speaker,text\n" + "".join(f"{n // 2},Al,Hi\n" for n in range(20))
    )
    assert len(read_rows(tmp_path / "a.csv")) == 10
