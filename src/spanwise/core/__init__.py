"""The nouns that every other package shares: documents, tasks, recipes and errors. No I/O."""
