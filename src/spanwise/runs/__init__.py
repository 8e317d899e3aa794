"""Choose the extractor that `--model` names, and drive it: here, in batches or on Ray."""
