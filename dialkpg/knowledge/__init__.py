"""From a topic, and any points that a model proposes, to points with their evidence."""
