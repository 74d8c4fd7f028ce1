"""Judging systems on a test set: scores, comparisons by kind of input, and sheets for people."""
