"""Add to an output only the documents that it lacks, as `extract --append` does."""
