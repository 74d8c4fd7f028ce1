"""Memory for the kernels to write to."""

import numpy as np

_LINE = 64  # bytes in a line of cache


def empty(rows: int, columns: int, dtype: type[np.generic] = np.float32) -> np.ndarray:
    """An array that starts on a line of cache, so that no vector straddles two.

    torch aligns too, but only NumPy asks for huge pages, without which new memory is slow.
    """
    raw = np.empty(rows * columns * np.dtype(dtype).itemsize + _LINE, np.uint8)
    return np.ndarray((rows, columns), dtype, raw, -raw.ctypes.data % _LINE)
