"""Read the exports of labelling tools, and the forms in which people keep training data.

Like the formats in `standoff`, each converts to and from `AnnotatedText`.
"""
