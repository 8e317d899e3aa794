"""Choose the labelled texts that a prompt shows as demonstrations."""
