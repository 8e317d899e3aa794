"""The extractor that prompts a language model and reads its replies."""
