"""Chat models sit behind one small protocol, with a module for each provider."""
