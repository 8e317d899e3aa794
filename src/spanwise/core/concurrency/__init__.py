"""These helpers join threads, event loops and asynchronous streams, and know nothing of text."""
