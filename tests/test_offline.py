"""Conversations stay on the machine: with the models cached, no command opens a socket."""

import sys

import pytest

from tests.commands import process, run
from tests.synthetic import EXAMPLES

# Runs the command. Any use of the network ends the process before it happens.
WATCHED = """
import os, sys, time

def watch(event, args):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise {stop}

sys.addaudithook(watch)
time.sleep = lambda seconds: None  # between the download's attempts
from dialkpg.cli import main
main()
"""
CHATS = EXAMPLES / "support.csv"


@pytest.mark.parametrize("command", ["points", "summarize"])
def test_a_second_run_uses_no_network(command, tmp_path):
    printed = run("dialkpg", command, CHATS)
    code = WATCHED.format(stop="os._exit(99)")
    done = process(sys.executable, "-c", code, command, CHATS, "--report", tmp_path / "a.html")
    assert (done.returncode, done.stderr, done.stdout) == (0, "", printed)


def test_a_first_run_without_a_network_names_the_remedy(tmp_path):
    code = WATCHED.format(stop="OSError(101, 'Network is unreachable')")
    variables = [f"HF_HOME={tmp_path}", f"HF_HUB_CACHE={tmp_path}"]
    done = process("env", *variables, sys.executable, "-c", code, "summarize", CHATS)
    notice, error = done.stderr.splitlines()
    assert (done.returncode, done.stdout, "downloading facebook/bart-base" in notice) == (
        2,
        "",
        True,
    )
    assert error.startswith("dialkpg: error: facebook/bart-base: ")
    assert "connect once" in error
