"""Train a small model on labelled documents. Only `network`, `loop` and `export` need PyTorch."""
