"""Trained models as folders of safetensors files: our own, and Transformers'."""
