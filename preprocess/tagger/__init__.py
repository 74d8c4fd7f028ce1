"""The recipe of the tagger, which finds private details."""
