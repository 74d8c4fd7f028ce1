"""dialkpg in a decoding contest: `python -m benchmarks.dialkpg_decode JOB PRECISION INTERFACE`.

The commands set a policy on memory for their process, and a Python program has its own.
"""

import sys

from benchmarks.contest import compete, read_job
from dialkpg.cli.allocator import keep_freed_memory
from dialkpg.pipeline.inference import Generator
from dialkpg.search import SearchOptions

if __name__ == "__main__":
    if sys.argv[3] == "command":
        keep_freed_memory()
    job = read_job()
    generator = Generator.load(job["dialkpg"], sys.argv[2], None)
    compete(job, lambda sources: generator.best(sources, SearchOptions(**job["search"])))
