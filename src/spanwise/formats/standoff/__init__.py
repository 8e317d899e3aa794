"""Read and write annotation formats, such as brat, BioC and CoNLL.

Each format converts to and from `Article`. `to_records` and `from_records` do the rest.
"""
