"""Annotation formats. Each reads and writes articles; `fit` and `unfold` go to and from records."""
