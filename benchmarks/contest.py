"""What each decoder's script shares. It imports no library, so it adds to no peak memory."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Tokens = list[list[int]]


def read_job() -> dict[str, Any]:
    """Has `sources`, `search` (the fields of `SearchOptions`), `one_at_a_time` and the models."""
    return json.loads(Path(sys.argv[1]).read_bytes())


def compete(job: dict[str, Any], decode: Callable[[Tokens], Tokens]) -> None:
    """Time `decode` with its model loaded and warm, and print the result as one line."""
    sources = job["sources"]
    decode(sources[:2])
    start = time.perf_counter()
    calls = [[source] for source in sources] if job["one_at_a_time"] else [sources]
    outputs = [output for call in calls for output in decode(call)]
    print(json.dumps({"seconds": time.perf_counter() - start, "outputs": outputs}))
