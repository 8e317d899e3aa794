"""Run a user's own Python object as an extractor."""
