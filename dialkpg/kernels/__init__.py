"""Numba kernels for search on a processor with VNNI. Only that search imports them.

Each stands in for a few torch operations, and a test holds it to them. They free the interpreter
while they run, and no row's result depends on the other rows.
"""
