"""Resume a log of version 1. Nothing here is used for a review that is begun today."""
