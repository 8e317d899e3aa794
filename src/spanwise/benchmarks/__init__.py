"""The built-in benchmarks: their descriptions in YAML, their download and their readers."""
