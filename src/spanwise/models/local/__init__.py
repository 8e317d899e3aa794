"""The embedded engine: llama.cpp in this process, and the weights that it runs."""
