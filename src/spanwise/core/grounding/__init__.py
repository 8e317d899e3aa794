"""Check records against a task, and find the offsets of their mentions in the text."""
