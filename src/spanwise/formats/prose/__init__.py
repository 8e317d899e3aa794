"""Papers, pages and other documents, as their plain text."""
