"""`python -m benchmarks.reading` prints each format's reading time, and at ten times the size."""

import argparse
import gc
import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from dialkpg.files.markdown import markdown
from dialkpg.readers import parse_sessions, read_rows
from tests.export_writers import WRITERS, Chat

MOST_RATIO = 12


def _chat(turns: int) -> Chat:
    names = ("Nora", "Theo", "Ivo")
    return [(names[n % 3], f"Order {n} ships in {n % 30} days, I think.") for n in range(turns)]


def _seconds(file: Path, turns: int, reads: int) -> float:
    """CPU time for one read, which other programs disturb less than they do the clock's."""
    gc.collect()
    start = time.process_time()
    for _ in range(reads):
        found = sum(len(session.turns) for session in parse_sessions(read_rows(file)))
        if found != turns:
            raise SystemExit(f"{file}: read {found} turns of {turns}")
    return (time.process_time() - start) / reads


def _times(write: Callable[[Chat], bytes], turns: int, repeats: int) -> tuple[float, float]:
    """The pair of runs with the median ratio. The small file is read before and after the large
    one, ten times in all, so that a change in the machine's load falls on both alike."""
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        small.write_bytes(write(_chat(turns)))
        large.write_bytes(write(_chat(10 * turns)))
        _seconds(small, turns, 1)  # imports the format's library
        runs = []
        for _ in range(repeats):
            before, tenfold = _seconds(small, turns, 5), _seconds(large, 10 * turns, 1)
            runs.append(((before + _seconds(small, turns, 5)) / 2, tenfold))
    return sorted(runs, key=lambda run: run[1] / run[0])[repeats // 2]


def scaling(formats: list[str], turns: int, repeats: int) -> Iterator[list[str]]:
    yield ["Format", f"{turns:,} turns, ms", f"{10 * turns:,} turns, ms", "Ratio"]
    for name in formats:
        once, tenfold = _times(WRITERS[name], turns, repeats)
        yield [name, f"{1000 * once:.0f}", f"{1000 * tenfold:.0f}", f"{tenfold / once:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reading", description=__doc__)
    parser.add_argument(
        "formats", nargs="*", choices=WRITERS, metavar="FORMAT", help="default: all"
    )
    parser.add_argument("--turns", type=int, default=1000, help="of the small file (default: 1000)")
    parser.add_argument("--repeats", type=int, default=9, help="default: 9")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print(markdown(rows := list(scaling(args.formats or list(WRITERS), args.turns, args.repeats))))
    if slow := [name for name, *_, ratio in rows[1:] if float(ratio) > MOST_RATIO]:
        raise SystemExit(f"over {MOST_RATIO} times as long: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
