"""Keeping freed memory for the next tensor.

glibc hands each large block back to the kernel, so every training step pays again for the page
faults of its activations and gradients. This is a policy for a whole process: commands set it,
and importing the library does not.
"""

from __future__ import annotations

import ctypes
import mmap
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h
_NEVER = -1
_HUGE_PAGE_SPAN = 6 << 30  # of address space; only the pages in use take memory


def keep_freed_memory() -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, _NEVER)
    import resource  # which Windows lacks

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return
    # Grow the heap once and mark it for huge pages, which fault 512 times less often.
    libc.valloc.restype = ctypes.c_void_p
    size = ctypes.c_size_t(_HUGE_PAGE_SPAN)
    if span := ctypes.c_void_p(libc.valloc(size)):
        libc.madvise(span, size, mmap.MADV_HUGEPAGE)
        libc.free(span)
