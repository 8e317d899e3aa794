"""Language models behind one small protocol: a module for each provider, and wrappers."""
