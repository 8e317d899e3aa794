"""Constrain a model's reply to the task's shape, and read it into records."""
