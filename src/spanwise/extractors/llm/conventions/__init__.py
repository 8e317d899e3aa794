"""Learn from labelled texts how mentions are marked, and adjust a model's records to match.

Nothing here asks a model. Each module counts one thing in the labelled texts, and overrules the
model only where those counts are one-sided.
"""
