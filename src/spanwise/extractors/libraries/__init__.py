"""Run the models of other libraries: Transformers, spaCy and GLiNER2."""
