"""Link mentions to the concepts of a vocabulary, offline and without a model."""
