"""Tests of robustness. Each makes gold of its own, or reads runs in a way of its own."""
