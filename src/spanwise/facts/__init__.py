"""Collapse the records of many documents into facts, and count the documents that state each."""
