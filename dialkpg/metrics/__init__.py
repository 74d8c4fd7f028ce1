"""Scores for outputs against references."""
