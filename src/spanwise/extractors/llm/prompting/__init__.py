"""Build the requests that a language model is sent."""
