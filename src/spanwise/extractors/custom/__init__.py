"""Run any object that has `extract(documents)`: the user's own, or one of ours."""
