"""Building fairseq, which has no release for this Python, from its makers' source."""
