"""Probes test a model's robustness, by changing the documents or by slicing the results."""
