"""Print documents, scores and studies on a terminal."""
