"""What `dialkpg.load` returns: from conversations to points and summaries."""
