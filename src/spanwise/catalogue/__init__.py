"""The built-in benchmarks: a catalogue as data, its downloads, and a reader for each corpus."""
