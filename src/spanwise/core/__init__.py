"""The types and rules that every other package shares: documents, tasks, grounding and errors."""
