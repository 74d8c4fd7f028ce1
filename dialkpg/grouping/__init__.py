"""Topics for sessions that have none."""
