"""Search for many sources: in batches of similar lengths, and on a CPU one batch to a core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain

import torch

from dialkpg.batching import batches

_BATCH_TOKENS = 6000
_BATCH_EXAMPLES = 64
_MOST_WORKERS = 8  # more would wait for the interpreter


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _in_this_mode[Argument, Result](
    run: Callable[[Argument], Result],
) -> Callable[[Argument], Result]:
    """`run` for another thread, which otherwise starts without autocast and with gradients."""
    is_mixed = torch.is_autocast_enabled("cpu")

    def wrapped(argument: Argument) -> Result:
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, is_mixed):
            return run(argument)

    return wrapped


def map_batches[Result](
    run: Callable[[list[int]], Sequence[Result]], sizes: Sequence[int], device: torch.device
) -> dict[int, Result]:
    """What `run` gives for each index of `sizes`, but for those of size 0.

    A search step is too small for several threads to share well, so each takes its own batch.
    """
    order = sorted(filter(sizes.__getitem__, range(len(sizes))), key=sizes.__getitem__)
    cores = torch.get_num_threads()
    workers = min(cores, len(order), _MOST_WORKERS) if device.type == "cpu" else 1
    groups = batches(order, sizes, workers * _BATCH_TOKENS, workers * _BATCH_EXAMPLES)
    dealt = [group[n::workers] for group in groups for n in range(min(workers, len(group)))][::-1]
    if workers > 1:
        with _threads(cores // workers), ThreadPoolExecutor(workers) as pool:
            results = list(pool.map(_in_this_mode(run), dealt))
    else:
        results = list(map(run, dealt))
    return dict(zip(chain(*dealt), chain(*results), strict=True))
