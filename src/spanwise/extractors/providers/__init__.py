"""The chat models of each provider, behind one small protocol."""
