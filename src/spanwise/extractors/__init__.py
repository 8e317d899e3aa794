"""Extractors find a task's records in text. `registry.py` lists the kinds."""
