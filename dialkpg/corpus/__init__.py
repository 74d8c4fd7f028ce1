"""Corpus construction: from annotated dialogues to topics with reference points."""
