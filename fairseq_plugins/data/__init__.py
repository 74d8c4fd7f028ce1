"""Binarized folders: writing them, opening them, and batching their examples."""
