"""Studies: sets of runs that show how much a score depends on the prompt."""
