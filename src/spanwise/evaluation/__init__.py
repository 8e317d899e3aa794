"""Measure one extractor against gold, store the run in a folder, and compare two runs."""
