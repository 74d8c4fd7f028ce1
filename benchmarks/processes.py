"""Running a contender in a process of its own, with a clock on each line that it prints."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benchmarks" / "peers"
WORK = ROOT / "data" / "benchmarks"
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A process inherits its parent's peak memory, so a small one starts each contender.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(f"\\n{usage.ru_maxrss}")
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Run:
    lines: list[tuple[float, str]]  # seconds since the start, and the text
    seconds: float
    peak_gb: float

    def matching(self, text: str) -> list[tuple[float, str]]:
        return [line for line in self.lines if text in line[1]]


def run(*command: object, environment: Mapping[str, str] | None = None) -> Run:
    """Commands without a folder are those of this Python's environment."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", **(environment or {})}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=variables,
    ) as process:
        lines = [(time.perf_counter() - start, line) for line in process.stdout or ()]
    if process.returncode:
        raise SystemExit("".join(line for _, line in lines[-30:]) + f"failed: {command[:2]}")
    peak = int(lines.pop()[1]) * _BYTES_PER_RSS_UNIT / 1e9
    return Run(lines, time.perf_counter() - start, peak)
