"""Load a task, its gold and its splits, from the user's files or from the catalogue."""
