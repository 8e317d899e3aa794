"""Read papers, web pages and other prose as plain text."""
