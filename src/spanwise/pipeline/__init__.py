"""The pipeline and its configuration, through which every command and function runs a model."""
