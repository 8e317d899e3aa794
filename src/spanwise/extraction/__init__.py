"""From a text to its records: chunk, prompt, ask, parse, validate, ground, correct, merge."""
