"""Reach a chat model over HTTP, with a module for each provider's protocol."""
