"""Networks in plain PyTorch. Tokens travel packed end to end, without padding."""
