"""Convert between a document's records and the `AnnotatedText` that annotation formats share."""
