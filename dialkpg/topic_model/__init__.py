"""TIDSum's latent topics: fitting a topic model, labelling with it, and describing it."""
