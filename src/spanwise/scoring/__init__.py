"""Match predictions with gold, count the results for each document, and compute the scores."""
