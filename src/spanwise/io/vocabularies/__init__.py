"""Read the concepts of a vocabulary, from a table, an ontology, a thesaurus or MeSH."""
