"""Speed and memory against the peers, on the same weights and inputs, in one run."""
