"""The tasks `dialkpg` and `tidsum`."""

from fairseq_plugins.tasks import points, summary

__all__ = ["points", "summary"]
