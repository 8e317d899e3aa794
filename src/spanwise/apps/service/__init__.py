"""Serve one open extractor over HTTP, as `spanwise serve` does."""
