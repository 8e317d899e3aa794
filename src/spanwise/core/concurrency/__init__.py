"""Helpers for threads, event loops and asynchronous streams, which know nothing of text."""
