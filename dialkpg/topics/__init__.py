"""Topic discovery for TIDSum: fitting a topic model, labelling with it, and describing it."""
