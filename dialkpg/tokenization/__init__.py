"""Records as the tokens and labels that the networks read."""
