"""The archs. Each is a model with a config class of its own, so old checkpoints gain new fields."""

from fairseq_plugins.models import baselines, msam, tidsum

__all__ = ["baselines", "msam", "tidsum"]
