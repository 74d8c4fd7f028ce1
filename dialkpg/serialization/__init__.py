"""Stored models: checkpoints, our exported folders, and Transformers' format."""
