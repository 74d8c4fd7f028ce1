"""What the recipes of the tagger and the checker share."""
