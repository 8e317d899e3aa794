"""Steps change a document after its records were found, whichever extractor found them."""
