"""The embedded engine runs llama.cpp in this process, on weights that it downloads once."""
