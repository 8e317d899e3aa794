"""Read and write brat, BioC and PubTator, whose annotations stand apart from their text.

Each format converts to and from `AnnotatedText`. `spanwise.io.records` does the rest.
"""
