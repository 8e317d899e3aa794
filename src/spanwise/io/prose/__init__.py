"""Read Word documents and web pages, and turn any marked-up prose into plain text."""
