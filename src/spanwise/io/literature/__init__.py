"""Read articles and citations, as PubMed, publishers and reference managers give them."""
