"""The criterions `msam` and `tidsum`."""

from fairseq_plugins.criterions import msam, tidsum

__all__ = ["msam", "tidsum"]
