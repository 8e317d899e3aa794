"""Convert between a document's records and the `Article` that annotation formats share."""
