"""Every extractor shares what is here: the protocol, the result types, passages and merging."""
