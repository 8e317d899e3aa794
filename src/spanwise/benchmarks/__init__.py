"""The catalogue describes the built-in benchmarks in YAML, downloads them and reads them."""
