"""Several runs with one question."""
