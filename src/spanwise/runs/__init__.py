"""Carrying out a job: its task, its documents, the model, and the run folder."""
