"""The embedded engine: llama.cpp in this process, on weights that are downloaded once."""
