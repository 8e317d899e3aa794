"""Read documents from users' files and write them back, with one module for each format."""
