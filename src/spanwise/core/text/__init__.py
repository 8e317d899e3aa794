"""Find words, sentences and substrings in text of any script."""
