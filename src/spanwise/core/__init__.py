"""The types that every other package shares: documents, tasks, recipes and errors."""
