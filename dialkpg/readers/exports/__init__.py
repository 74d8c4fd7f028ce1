"""A module for each format: `matches` tells it by its content, and `read` gives its records."""
