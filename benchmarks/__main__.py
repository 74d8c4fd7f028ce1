"""`python -m benchmarks CORPORA [JOB...]` prints a Markdown table for each job."""

import argparse
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from benchmarks import commands, decoding, text, topics, training
from benchmarks.processes import WORK
from dialkpg.files.markdown import markdown

SAMSUM, DIALOGSUM = "samsum/test.json", "dialogsum/dialogsum.test.jsonl"
JOBS: dict[str, Callable[[argparse.Namespace], Iterator[list[str]]]] = {
    "decode": lambda a: decoding.whole_split(a.corpora / SAMSUM),
    "decode-exact": lambda a: decoding.against_exact(a.corpora / SAMSUM),
    "decode-dialogsum": lambda a: decoding.whole_split(a.corpora / DIALOGSUM),
    "decode-slow-peers": lambda a: decoding.slow_peers(a.corpora / SAMSUM),
    "decode-singly": lambda a: decoding.one_at_a_time(a.corpora / SAMSUM),
    "decode-lists": lambda a: decoding.long_lists(a.corpora),
    "shipped": lambda a: commands.against_plain_bart(a.corpora),
    "generate": lambda a: commands.through_fairseq(a.corpora),
    "start": lambda a: commands.one_dialogue(a.corpora),
    "many": lambda a: commands.many_dialogues(a.corpora),
    "samsum": lambda a: training.against_peers(a.corpora, "samsum", a.batches),
    "dropout": lambda a: training.with_barts_dropout(a.corpora, a.batches),
    "dialogsum": lambda a: training.against_best_peer(a.corpora, "dialogsum", a.batches),
    "methods": lambda a: training.against_plain_bart(a.corpora, a.batches),
    "rouge": lambda a: text.against_rouge_score(a.corpora),
    "scaling": lambda a: text.scaling(a.corpora),
    "grouping": lambda a: topics.grouping(a.corpora, a.copies),
    "points": lambda a: topics.points_scaling(a.corpora),
    "alignment": lambda a: topics.alignment(a.corpora),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("corpora", type=Path, help="has opendialkg/, samsum/ and dialogsum/")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: {' '.join(JOBS)}")
    parser.add_argument("--batches", type=int, default=8, help="in a training sample (default: 8)")
    parser.add_argument(
        "--copies", type=int, default=21, help="of the corpus to group (default: 21)"
    )
    args = parser.parse_args()
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"no job is called '{unknown.pop()}'")
    if not find_spec("ctranslate2"):
        parser.error('the peers are not installed: pip install ".[benchmarks]"')
    WORK.mkdir(parents=True, exist_ok=True)
    for job in args.jobs or JOBS:
        rows = []
        for row in JOBS[job](args):
            print(*row, sep="\t", file=sys.stderr)
            rows.append(row)
        print(markdown(rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
