"""The training corpora of the two shipped models."""
