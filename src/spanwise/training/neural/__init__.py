"""All that is written in PyTorch: the network, its training, and its export."""
