"""The tasks `dialkpg`, `tidsum` and `baseline`."""

from fairseq_plugins.tasks import baseline, points, summary

__all__ = ["baseline", "points", "summary"]
