"""Policies on memory for a whole process: commands set them, and importing the library does not."""

import ctypes
import gc
import mmap
import platform
from collections.abc import Iterator
from contextlib import contextmanager
lazy import resource

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # from malloc.h
_NEVER = -1
_HUGE_PAGE_SPAN = 6 << 30  # of address space; only the pages in use take memory


@contextmanager
def frozen_gc() -> Iterator[None]:
    """The collector never scans what exists by the end of the block, such as torch's modules."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, so each step would pay for new page faults."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, _NEVER)
    libc.mallopt(_M_ARENA_MAX, 1)  # a thread's own arena would follow neither setting
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return
    # Grow the heap once and mark it for huge pages, which fault 512 times less often.
    libc.valloc.restype = ctypes.c_void_p
    size = ctypes.c_size_t(_HUGE_PAGE_SPAN)
    if span := ctypes.c_void_p(libc.valloc(size)):
        libc.madvise(span, size, mmap.MADV_HUGEPAGE)
        libc.free(span)
