"""Explain a score by giving each error a type and a cause."""
